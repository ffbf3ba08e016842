/* Variables in the shared memory of an AMDGPU work-group.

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

#ifndef GDB_AMDGPU_SHARED_H
#define GDB_AMDGPU_SHARED_H

struct symbol;
struct value;

/* Clang 21 gives a __shared__ variable no location, and no other mark.  Return
   true if VAR may be one.  */

extern bool amdgpu_may_be_unlocated_shared (symbol *var);

/* Return the value of VAR, a __shared__ variable.
   Unless its address is certain, throw an error that says how to reach it.  */

extern value *amdgpu_read_shared_variable (symbol *var);

#endif /* GDB_AMDGPU_SHARED_H */
