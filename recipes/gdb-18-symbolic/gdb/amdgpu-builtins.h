/* HIP's built-in variables.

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

#ifndef GDB_AMDGPU_BUILTINS_H
#define GDB_AMDGPU_BUILTINS_H

struct block;
struct symbol;

/* Implement simt_ops::lookup_builtin.  */

extern symbol *amdgpu_lookup_builtin (const char *name, const block *block);

#endif /* GDB_AMDGPU_BUILTINS_H */
