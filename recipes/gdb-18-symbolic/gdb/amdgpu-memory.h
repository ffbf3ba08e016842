/* The private and shared memory of an AMDGPU wave.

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

#ifndef GDB_AMDGPU_MEMORY_H
#define GDB_AMDGPU_MEMORY_H

/* GDB sees a wave's memory as the program's own pointers do, in the generic
   address space.  Two ranges of that, the apertures, lead to the private
   memory of the lane that uses them and to the shared memory of its
   work-group.  The rest is the memory of the process.  */

#include "target.h"

/* Return the generic address of OFFSET in the private memory of a lane of the
   current wave.  */

extern CORE_ADDR amdgpu_private_address (uint32_t offset);

/* Return the generic address of OFFSET in the current wave's shared memory.  */

extern CORE_ADDR amdgpu_shared_address (uint32_t offset);

/* Return true if the current thread is a wave, and ADDRESS is in one of its
   apertures.  */

extern bool amdgpu_in_aperture (CORE_ADDR address);

/* Transfer memory at ADDRESS, which is in an aperture, for the current lane.
   The rest is as for target_ops::xfer_partial.  */

extern target_xfer_status amdgpu_xfer_aperture (gdb_byte *readbuf,
						const gdb_byte *writebuf,
						CORE_ADDR address, ULONGEST len,
						ULONGEST *xfered_len);

/* Return the four bytes at OFFSET in the private memory of each lane of the
   current wave, laid out as in a VGPR.  */

extern gdb::byte_vector amdgpu_read_private_row (uint32_t offset);

/* Implement simt_ops::pointer_in_address_class.  */

extern type *amdgpu_pointer_in_address_class (type *pointer, int address_class,
					      const char *producer);

/* Teach ARCH about pointers to private and shared memory.  */

extern void amdgpu_init_pointers (gdbarch *arch);

#endif /* GDB_AMDGPU_MEMORY_H */
