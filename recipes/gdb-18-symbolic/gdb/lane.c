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

#include "lane.h"

#include "gdbsupport/unordered_map.h"
#include "gdbthread.h"
#include "inferior.h"
#include "observable.h"
#include "target.h"
#include "ui-out.h"
#include "ui.h"
#include "value.h"

/* Which of a thread's lanes is in focus.  */

struct lane_selection
{
  /* The lane that the user or a condition chose.  The focus returns to it
     whenever it is active.  */
  std::optional<int> chosen;

  /* True if CHOSEN has the focus even if it is inactive.  This lasts until
     the thread runs.  */
  bool pinned = false;

  /* The lane that the user takes to be current.  */
  int announced = 0;
};

static gdb::unordered_map<const thread_info *, lane_selection> selections;

/* How often the current lane has been asked for.  */

static unsigned int lane_queries;

const scoped_lane *scoped_lane::s_innermost;

/* See lane.h.  */

scoped_lane::scoped_lane (int lane, bool even_if_inactive)
  : m_outer (s_innermost),
    m_ptid (inferior_ptid),
    m_lane (lane),
    m_even_if_inactive (even_if_inactive)
{
  s_innermost = this;
}

scoped_lane::~scoped_lane ()
{
  s_innermost = m_outer;
}

/* See lane.h.  */

void
scoped_lane::keep () const
{
  lane_selection &selection = selections[inferior_thread ()];
  selection.chosen = m_lane;
  selection.pinned = false;
}

/* See lane.h.  */

const scoped_lane *
scoped_lane::find ()
{
  const scoped_lane *scope = s_innermost;
  while (scope != nullptr && scope->m_ptid != inferior_ptid)
    scope = scope->m_outer;
  return scope;
}

/* Return true if the registers of the current thread can be read.  */

static bool
current_thread_is_stopped ()
{
  return inferior_thread ()->internal_state () != THREAD_INT_RUNNING;
}

/* See lane.h.  */

const simt_ops &
require_lanes ()
{
  const simt_ops *ops = current_simt_ops ();
  if (ops == nullptr)
    error (_("The current thread has no lanes.  Select a GPU thread."));
  if (!current_thread_is_stopped ())
    error (_("Selected thread is running."));
  return *ops;
}

/* See lane.h.  */

int
current_lane ()
{
  ++lane_queries;
  if (const scoped_lane *scope = scoped_lane::find (); scope != nullptr)
    return scope->m_lane;

  const simt_ops &ops = require_lanes ();
  lane_mask active = ops.active_lanes ();
  const lane_selection &selection = selections[inferior_thread ()];
  if (selection.chosen.has_value ()
      && (selection.pinned || has_lane (active, *selection.chosen)))
    return *selection.chosen;

  if (!has_lane (active, selection.announced))
    for (int lane = 0; lane < ops.lane_count (); ++lane)
      if (has_lane (active, lane))
	return lane;

  return selection.announced;
}

/* See lane.h.  */

std::optional<int>
maybe_current_lane ()
{
  if (current_simt_ops () == nullptr || !current_thread_is_stopped ())
    return {};

  try
    {
      return current_lane ();
    }
  catch (const gdb_exception_error &)
    {
      /* The thread went away with its process.  */
      return {};
    }
}

/* See lane.h.  */

void
validate_lane (LONGEST lane)
{
  const simt_ops &ops = require_lanes ();
  if (lane < 0 || lane >= ops.lane_count ())
    error (_("Lane %s does not exist: the thread has lanes 0 to %d."),
	   plongest (lane), ops.lane_count () - 1);
  if (!has_lane (ops.used_lanes (), lane))
    error (_("Lane %s is unused: no work-item was launched in it."),
	   plongest (lane));
}

/* See lane.h.  */

void
select_lane (thread_info *thread, LONGEST lane)
{
  scoped_restore_current_thread restore_thread;
  switch_to_thread (thread);
  validate_lane (lane);
  selections[thread] = { lane, true, int (lane) };
}

/* See lane.h.  */

int
parse_lane_id (const char **text)
{
  const char *start = skip_spaces (*text);
  ULONGEST lane = c_isdigit (*start) ? strtoulst (start, text, 10) : INT_MAX;
  if (lane >= INT_MAX)
    error (_("Invalid lane ID: %s"), start);
  return lane;
}

/* See lane.h.  */

void
require_current_lane_in (lane_mask active)
{
  int lane = current_lane ();
  if (has_lane (active, lane))
    return;

  const scoped_lane *scope = scoped_lane::find ();
  if (scope == nullptr || !scope->m_even_if_inactive)
    throw_error (NOT_AVAILABLE_ERROR, _("lane %d is inactive"), lane);
}

/* See lane.h.  */

bool
depends_on_lane (gdb::function_view<void ()> func)
{
  unsigned int before = lane_queries;
  func ();
  return lane_queries != before;
}

/* See lane.h.  */

void
fetch_in_current_lane (value *val)
{
  if (!val->lazy () || val->lval () != lval_memory)
    return;

  try
    {
      if (const simt_ops *ops = current_simt_ops ();
	  ops != nullptr && ops->is_local_address (val->address ()))
	val->fetch_lazy ();
    }
  catch (const gdb_exception_error &)
    {
      /* The error will come again if the value is ever used.  */
    }
}

/* See lane.h.  */

std::string
announce_thread_and_lane ()
{
  thread_info *thread = inferior_thread ();
  if (std::optional<int> lane = maybe_current_lane (); lane.has_value ())
    {
      lane_selection &selection = selections[thread];
      bool matters = (selection.chosen.has_value ()
		      || selection.announced != 0 || *lane != 0);
      selection.announced = *lane;
      if (matters)
	return string_printf (_("%s, lane %d (%s)"), print_thread_id (thread),
			      *lane,
			      require_lanes ().lane_target_id (*lane).c_str ());
    }

  return string_printf ("%s (%s)", print_thread_id (thread),
			target_pid_to_str (thread->ptid).c_str ());
}

/* See lane.h.  */

void
announce_lane_change ()
{
  std::optional<int> lane = maybe_current_lane ();
  if (!lane.has_value () || *lane == selections[inferior_thread ()].announced)
    return;

  std::string text = announce_thread_and_lane ();
  SWITCH_THRU_ALL_UIS ()
    {
      target_terminal::ours_for_output ();
      gdb_printf (_("[Switching to thread %s]\n"), text.c_str ());
    }
}

/* See lane.h.  */

void
print_lane_id (ui_out *uiout)
{
  if (std::optional<int> lane = maybe_current_lane (); lane.has_value ())
    uiout->field_signed ("lane-id", *lane);
}

/* The target_resumed observer.  */

static void
unpin_lanes (ptid_t ptid)
{
  for (auto &[thread, selection] : selections)
    if (selection.pinned && thread->ptid.matches (ptid))
      selection.pinned = false;
}

INIT_GDB_FILE (lane)
{
  gdb::observers::target_resumed.attach (unpin_lanes, "lane");
  gdb::observers::thread_deleted.attach
    ([] (thread_info *thread) { selections.erase (thread); }, "lane");
}
