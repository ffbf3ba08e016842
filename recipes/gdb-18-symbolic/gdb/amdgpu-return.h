/* The values that AMDGPU functions return.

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

#ifndef GDB_AMDGPU_RETURN_H
#define GDB_AMDGPU_RETURN_H

struct gdbarch;

/* Teach ARCH where functions return their values.  */

extern void amdgpu_init_return_values (gdbarch *arch);

#endif /* GDB_AMDGPU_RETURN_H */
