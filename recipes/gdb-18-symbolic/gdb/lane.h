/* The current lane of a thread.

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

#ifndef GDB_LANE_H
#define GDB_LANE_H

#include "gdbsupport/function-view.h"
#include "simt.h"

#include <optional>

class thread_info;
class ui_out;

/* Return the operations of the current thread.  Throw an error unless it has
   lanes and is stopped.  */

extern const simt_ops &require_lanes ();

/* Return the lane of the current thread in which expressions are evaluated.

   That is the lane that was last selected, if it is active or the thread has
   not run since.  Otherwise it is an active lane.  */

extern int current_lane ();

/* Throw an error unless the current thread has LANE, and gave it work.  */

extern void validate_lane (LONGEST lane);

/* Validate LANE, and make it the current lane of THREAD.  */

extern void select_lane (thread_info *thread, LONGEST lane);

/* Return the lane's number at *TEXT, and advance *TEXT past it.  */

extern int parse_lane_id (const char **text);

/* Throw an error unless the current lane is among ACTIVE.  The variables of
   an inactive lane were not kept up with the program counter.  */

extern void require_current_lane_in (lane_mask active);

/* Call FUNC, and return true if it asked for the current lane.  If it did
   not, it would have done the same in every lane.  */

extern bool depends_on_lane (gdb::function_view<void ()> func);

/* Read VAL now if it is lazy, and another lane would read something else.  For
   a value that may be kept while the current lane changes.  */

extern void fetch_in_current_lane (value *val);

/* Make a lane of the current thread current for the lifetime of this object,
   whatever lane is selected.  */

class scoped_lane
{
public:
  /* If EVEN_IF_INACTIVE, let the variables of LANE be read in any case.  */
  explicit scoped_lane (int lane, bool even_if_inactive = false);
  ~scoped_lane ();

  DISABLE_COPY_AND_ASSIGN (scoped_lane);

  /* Select the lane, so that it outlasts this object while it is active.  */
  void keep () const;

private:
  friend int current_lane ();
  friend void require_current_lane_in (lane_mask);

  /* Return the innermost instance that is for the current thread.  */
  static const scoped_lane *find ();

  static const scoped_lane *s_innermost;

  const scoped_lane *m_outer;
  ptid_t m_ptid;
  int m_lane;
  bool m_even_if_inactive;
};

/* Return "ID (TARGET ID)" for the current thread, to tell the user of a switch
   to it.  Once lanes matter in it, return "ID, lane N (TARGET ID)".  */

extern std::string announce_thread_and_lane ();

/* Tell the user if the current lane is not the one last announced.  */

extern void announce_lane_change ();

/* If the current thread has a current lane, return it.  */

extern std::optional<int> maybe_current_lane ();

/* If the current thread has a current lane, print it to UIOUT as a field.  */

extern void print_lane_id (ui_out *uiout);

#endif /* GDB_LANE_H */
