/* Call frame information for AMDGPU.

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

#ifndef GDB_AMDGPU_CFI_H
#define GDB_AMDGPU_CFI_H

#include "amdgpu-insn.h"

/* Return what the call frame information says of the registers at PC, if the
   compiler gave any.  */

extern std::optional<amdgpu_frame_rules> amdgpu_find_frame_rules (CORE_ADDR pc);

#endif /* GDB_AMDGPU_CFI_H */
