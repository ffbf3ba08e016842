/* Looking up names in AMDGPU code.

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

#ifndef GDB_AMDGPU_LOOKUP_H
#define GDB_AMDGPU_LOOKUP_H

#include "symtab.h"

/* Implement simt_ops::lookup_variable.  */

extern block_symbol amdgpu_lookup_variable (const char *name,
					    const block *block,
					    block_symbol found);

#endif /* GDB_AMDGPU_LOOKUP_H */
