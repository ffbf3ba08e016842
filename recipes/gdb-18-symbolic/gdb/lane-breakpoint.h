/* Conditions and watchpoints in threads that have lanes.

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

#ifndef GDB_LANE_BREAKPOINT_H
#define GDB_LANE_BREAKPOINT_H

#include "lane.h"

struct breakpoint;

/* Return true if the condition of B, which TEST evaluates, holds in the
   current thread.  In a thread with lanes it holds if it does in any active
   lane, and that lane is then selected.  */

extern bool condition_holds_in_any_lane (const breakpoint *b,
					 gdb::function_view<bool ()> test);

/* A watchpoint whose value depends on the lane belongs to the lane in which it
   was set.  Return true if B belongs to a lane of another thread than the
   current one.  */

extern bool watchpoint_is_for_other_thread (const breakpoint *b);

/* If a watchpoint belongs to a lane, make that lane current for the lifetime
   of this object.  */

class scoped_watchpoint_lane
{
public:
  explicit scoped_watchpoint_lane (const breakpoint *b);

  /* Select the lane, as the watchpoint has triggered.  */
  void keep () const
  {
    if (m_lane.has_value ())
      m_lane->keep ();
  }

private:
  std::optional<scoped_lane> m_lane;
};

#endif /* GDB_LANE_BREAKPOINT_H */
