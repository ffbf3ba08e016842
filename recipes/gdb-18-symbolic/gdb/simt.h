/* Architectures whose threads have lanes.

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

#ifndef GDB_SIMT_H
#define GDB_SIMT_H

/* On a SIMT (single instruction, multiple threads) architecture, what GDB
   calls a thread runs many instances of the program in lockstep, one in each
   of its lanes.  The lanes share a program counter and a call stack, and each
   has its own variables.  A lane that does not take a branch is inactive
   until the paths join.  */

#include "frame.h"
#include "symtab.h"

struct block;
struct gdbarch;
struct type;
struct value;

/* A set of lanes.  Bit N stands for lane N.  */

using lane_mask = uint64_t;

/* Return true if LANE is in MASK.  */

static inline bool
has_lane (lane_mask mask, int lane)
{
  return ((mask >> lane) & 1) != 0;
}

/* What the core of GDB asks of a SIMT architecture.  */

struct simt_ops
{
  virtual ~simt_ops () = default;

  /* Return the number of lanes of the current thread.  */
  virtual int lane_count () const = 0;

  /* Return the lanes of the current thread that were given any work.  */
  virtual lane_mask used_lanes () const = 0;

  /* Return the lanes of the current thread, which is stopped, that are on the
     path that it is executing.  */
  virtual lane_mask active_lanes () const = 0;

  /* Return the target's name for LANE of the current thread.  */
  virtual std::string lane_target_id (int lane) const = 0;

  /* Return true if what is at ADDRESS depends on the thread or the lane that
     reads it.  */
  virtual bool is_local_address (CORE_ADDR address) const = 0;

  /* Return the value of VAR in the current lane of FRAME.  Return nullptr if
     there is nothing special about VAR.  */
  virtual value *read_variable (symbol *var,
				const frame_info_ptr &frame) const = 0;

  /* Return what NAME means in BLOCK, which may be null.  FOUND is the result
     of the usual search.  */
  virtual block_symbol lookup_variable (const char *name, const block *block,
					block_symbol found) const = 0;

  /* Return the variant of the type POINTER, with its length set, that
     PRODUCER means by the DW_AT_address_class ADDRESS_CLASS.  */
  virtual type *pointer_in_address_class (type *pointer, int address_class,
					  const char *producer) const = 0;

  /* Set the current thread's registers to those of the frame CALLER.  */
  virtual void return_to (const frame_info_ptr &caller) const = 0;
};

/* Make ARCH a SIMT architecture.  OPS must outlive it.  */

extern void set_simt_ops (gdbarch *arch, const simt_ops *ops);

/* Return the operations of ARCH, or nullptr if its threads have no lanes.  */

extern const simt_ops *get_simt_ops (gdbarch *arch);

/* Likewise for the current thread.  Return nullptr if there is none.  */

extern const simt_ops *current_simt_ops ();

#endif /* GDB_SIMT_H */
