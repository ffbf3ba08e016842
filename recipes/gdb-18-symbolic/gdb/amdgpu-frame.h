/* The frames of an AMDGPU wave.

   Copyright (C) 2026 The gdbproof developers.

   This file is part of GDB.

   This program is free software; you can redistribute it and/or modify
   it under the terms of the GNU General Public License as published by
   the Free Software Foundation; either version 3 of the License, or
   (at your option) any later version.

   This program is distributed in the hope that it will be useful,
   but WITHOUT ANY WARRANTY; without even the implied warranty of
   MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
   GNU General Public License for more details.

   You should have received a copy of the GNU General Public License
   along with this program.  If not, see <http://www.gnu.org/licenses/>.  */

#ifndef GDB_AMDGPU_FRAME_H
#define GDB_AMDGPU_FRAME_H

#include "simt.h"

#include <optional>

/* Return the lanes of the current wave that are on the path that it is
   executing.  */

extern lane_mask amdgpu_active_lanes ();

/* Return the lanes that are known to be active in FRAME.  In a caller, those
   are the lanes that made the call.  */

extern lane_mask amdgpu_active_lanes (const frame_info_ptr &frame);

/* If the scalar register REG points into the stack in FRAME, return the offset
   in private memory that it stands for.  */

extern std::optional<uint32_t> amdgpu_stack_offset (const frame_info_ptr &frame,
						    int reg);

/* Return the 32 bits number INDEX of the register REGNUM in FRAME, if they are
   known.  */

extern std::optional<uint32_t> amdgpu_register_word
  (const frame_info_ptr &frame, int regnum, int index);

/* Implement simt_ops::return_to.  */

extern void amdgpu_return_to (const frame_info_ptr &caller);

/* Make ARCH find frames by prologue analysis.  */

extern void amdgpu_init_frames (gdbarch *arch);

#endif /* GDB_AMDGPU_FRAME_H */
