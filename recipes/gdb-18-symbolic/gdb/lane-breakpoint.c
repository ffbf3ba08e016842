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

#include "lane-breakpoint.h"

#include "breakpoint.h"
#include "expression.h"
#include "gdbsupport/unordered_map.h"
#include "gdbthread.h"
#include "inferior.h"
#include "observable.h"
#include "value.h"

/* The lane that a watchpoint belongs to.  */

struct watched_lane
{
  const thread_info *thread;
  int lane;
};

static gdb::unordered_map<const breakpoint *, watched_lane> watched_lanes;

/* Return the value of TEST in LANE, and set *PER_LANE to whether it could
   differ in another lane.  Select LANE if it is the reason to stop.  */

static bool
test_in_lane (int lane, gdb::function_view<bool ()> test, bool *per_lane)
{
  scoped_lane scope (lane);
  bool holds = false;
  try
    {
      *per_lane = depends_on_lane ([&] () { holds = test (); });
    }
  catch (const gdb_exception_error &)
    {
      scope.keep ();
      throw;
    }

  if (holds && *per_lane)
    scope.keep ();
  return holds;
}

/* Return the value of TEST in a thread with no active lane, where only a
   condition on the thread as a whole can hold.  */

static bool
test_without_lanes (gdb::function_view<bool ()> test)
{
  bool holds = false;
  std::optional<gdb_exception_error> failure;
  bool per_lane = depends_on_lane ([&] ()
    {
      try
	{
	  holds = test ();
	}
      catch (gdb_exception_error &ex)
	{
	  failure.emplace (std::move (ex));
	}
    });

  if (!per_lane && failure.has_value ())
    throw_exception (std::move (*failure));
  return holds && !per_lane;
}

/* See lane-breakpoint.h.  */

bool
condition_holds_in_any_lane (const breakpoint *b,
			     gdb::function_view<bool ()> test)
{
  const simt_ops *ops = current_simt_ops ();
  if (ops == nullptr || watched_lanes.count (b) != 0)
    {
      scoped_watchpoint_lane lane (b);
      return test ();
    }

  lane_mask active = ops->active_lanes ();
  if (active == 0)
    return test_without_lanes (test);

  /* Begin with the current lane, so as not to leave it without need.  */
  int first = current_lane ();
  bool per_lane = true;
  if (has_lane (active, first) && test_in_lane (first, test, &per_lane))
    return true;

  int count = ops->lane_count ();
  for (int lane = 0; lane < count && per_lane; ++lane)
    if (lane != first && has_lane (active, lane)
	&& test_in_lane (lane, test, &per_lane))
      return true;

  return false;
}

/* See lane-breakpoint.h.  */

bool
watchpoint_is_for_other_thread (const breakpoint *b)
{
  auto it = watched_lanes.find (b);
  return (it != watched_lanes.end ()
	  && it->second.thread->ptid != inferior_ptid);
}

/* See lane-breakpoint.h.  */

scoped_watchpoint_lane::scoped_watchpoint_lane (const breakpoint *b)
{
  /* What a lane last stored is what to compare with, active or not.  */
  if (auto it = watched_lanes.find (b); it != watched_lanes.end ())
    m_lane.emplace (it->second.lane, true);
}

/* The breakpoint_created observer.  Tie B to the current lane if it watches
   something that depends on the lane.  */

static void
tie_watchpoint_to_lane (breakpoint *b)
{
  if (!is_watchpoint (b) || !maybe_current_lane ().has_value ())
    return;

  watchpoint *w = gdb::checked_static_cast<watchpoint *> (b);
  auto evaluate = [w] ()
    {
      scoped_value_mark mark;
      value *result;
      fetch_subexp_value (w->exp.get (), w->exp->op.get (), &result, nullptr,
			  nullptr, false);
    };

  if (depends_on_lane (evaluate))
    {
      watched_lanes[w] = { inferior_thread (), current_lane () };
      w->watchpoint_thread = inferior_ptid;
    }
}

/* The thread_exit observer.  The outermost frame of THREAD has no caller in
   which to notice that a watchpoint has gone out of scope.  */

static void
retire_watchpoints (thread_info *thread, std::optional<ULONGEST>, bool)
{
  for (breakpoint &b : all_breakpoints ())
    if (auto it = watched_lanes.find (&b);
	it != watched_lanes.end () && it->second.thread == thread)
      {
	watched_lanes.erase (it);
	if (b.disposition == disp_del_at_next_stop)
	  continue;

	gdb_printf (_("Watchpoint %d deleted because thread %s has exited.\n"),
		    b.number, print_thread_id (thread));
	b.related_breakpoint->disposition = disp_del_at_next_stop;
	b.disposition = disp_del_at_next_stop;
	b.enable_state = bp_disabled;
      }
}

INIT_GDB_FILE (lane_breakpoint)
{
  const char *name = "lane-breakpoint";
  gdb::observers::breakpoint_created.attach (tie_watchpoint_to_lane, name);
  gdb::observers::breakpoint_deleted.attach
    ([] (breakpoint *b) { watched_lanes.erase (b); }, name);
  gdb::observers::thread_exit.attach (retire_watchpoints, name);
}
