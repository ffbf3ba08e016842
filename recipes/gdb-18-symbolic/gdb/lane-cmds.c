/* Commands that list and select lanes.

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

#include "cli/cli-cmds.h"
#include "cli/cli-option.h"
#include "cli/cli-utils.h"
#include "gdbthread.h"
#include "inferior.h"
#include "lane.h"
#include "mi/mi-cmds.h"
#include "mi/mi-parse.h"
#include "stack.h"
#include "top.h"
#include "ui-out.h"
#include "value.h"

/* The options of "info lanes" and "lane apply" that choose lanes by their
   state.  With none, the lanes that are in use are chosen.  */

struct lane_filter
{
  bool all = false;
  bool active = false;
  bool inactive = false;
};

using lane_filter_option_def = gdb::option::flag_option_def<lane_filter>;

static const gdb::option::option_def lane_filter_option_defs[] = {
  lane_filter_option_def {
    "all", [] (lane_filter *filter) { return &filter->all; },
    N_("All lanes, including the unused ones."),
  },
  lane_filter_option_def {
    "active", [] (lane_filter *filter) { return &filter->active; },
    N_("Only the active lanes."),
  },
  lane_filter_option_def {
    "inactive", [] (lane_filter *filter) { return &filter->inactive; },
    N_("Only the inactive lanes."),
  },
};

using qcs_option_def = gdb::option::flag_option_def<qcs_flags>;

static const gdb::option::option_def qcs_option_defs[] = {
  qcs_option_def {
    "q", [] (qcs_flags *flags) { return &flags->quiet; },
    N_("Do not print which lane the output is from."),
  },
  qcs_option_def {
    "c", [] (qcs_flags *flags) { return &flags->cont; },
    N_("Print any error raised by COMMAND and continue."),
  },
  qcs_option_def {
    "s", [] (qcs_flags *flags) { return &flags->silent; },
    N_("Silently ignore any errors or empty output produced by COMMAND."),
  },
};

/* Return the options of "info lanes", which are stored in FILTER.  */

static gdb::option::option_def_group
info_lanes_options (lane_filter *filter)
{
  return {{lane_filter_option_defs}, filter};
}

/* Return the options of "lane apply", which are stored in FILTER and
   FLAGS.  */

static std::array<gdb::option::option_def_group, 2>
lane_apply_options (lane_filter *filter, qcs_flags *flags)
{
  return {{ info_lanes_options (filter), {{qcs_option_defs}, flags} }};
}

/* Return the lanes of the current thread that pass FILTER and are in IDS, a
   list such as "1 4-7".  An empty list stands for all lanes.  */

static std::vector<int>
matching_lanes (const lane_filter &filter, const char *ids)
{
  const simt_ops &ops = require_lanes ();
  lane_mask active = ops.active_lanes ();
  lane_mask wanted = filter.all ? ~lane_mask (0) : ops.used_lanes ();
  if (filter.active != filter.inactive)
    wanted = ops.used_lanes () & (filter.active ? active : ~active);

  std::vector<int> lanes;
  if (ids == nullptr || *ids == '\0')
    {
      for (int lane = 0; lane < ops.lane_count (); ++lane)
	if (has_lane (wanted, lane))
	  lanes.push_back (lane);
      return lanes;
    }

  for (number_or_range_parser parser (ids); *parser.cur_tok () != '\0';)
    {
      if (parser.finished ())
	error (_("Invalid lane ID: %s"), parser.cur_tok ());

      int lane = parser.get_number ();
      if (lane >= ops.lane_count ())
	validate_lane (lane);
      if (has_lane (wanted, lane))
	lanes.push_back (lane);
    }
  return lanes;
}

/* Print a table of LANES of the current thread to UIOUT.  */

static void
print_lanes (ui_out *uiout, const std::vector<int> &lanes)
{
  const simt_ops &ops = require_lanes ();
  lane_mask active = ops.active_lanes ();
  lane_mask used = ops.used_lanes ();
  int current = current_lane ();

  std::optional<ui_out_emit_list> list;
  std::optional<ui_out_emit_table> table;
  if (uiout->is_mi_like_p ())
    list.emplace (uiout, "lanes");
  else if (lanes.empty ())
    uiout->message (_("No lanes match.\n"));
  else
    {
      size_t width = 0;
      for (int lane : lanes)
	width = std::max (width, ops.lane_target_id (lane).size ());

      table.emplace (uiout, 5, lanes.size (), "lanes");
      uiout->table_header (1, ui_left, "current", "");
      uiout->table_header (4, ui_left, "id", "Id");
      uiout->table_header (5, ui_left, "state", "State");
      uiout->table_header (width, ui_left, "target-id", "Target Id");
      uiout->table_header (1, ui_left, "frame", "Frame");
      uiout->table_body ();
    }

  for (int lane : lanes)
    {
      ui_out_emit_tuple row (uiout, nullptr);
      if (table.has_value ())
	uiout->field_string ("current", lane == current ? "*" : "");
      uiout->field_signed ("id", lane);
      uiout->field_string ("state", (has_lane (active, lane) ? "A"
				     : has_lane (used, lane) ? "I" : "U"));
      uiout->field_string ("target-id", ops.lane_target_id (lane));

      if (has_lane (active, lane))
	{
	  scoped_lane scope (lane);
	  print_stack_frame (get_current_frame (), uiout->is_mi_like_p (),
			     LOCATION, 0);
	}
      else
	uiout->text (has_lane (used, lane) ? "(inactive)\n" : "(unused)\n");
    }
}

/* Implement the "info lanes" command.  */

static void
info_lanes_command (const char *args, int from_tty)
{
  lane_filter filter;
  gdb::option::process_options
    (&args, gdb::option::PROCESS_OPTIONS_UNKNOWN_IS_ERROR,
     info_lanes_options (&filter));
  print_lanes (current_uiout, matching_lanes (filter, args));
}

/* The completer of "info lanes".  */

static void
info_lanes_completer (cmd_list_element *, completion_tracker &tracker,
		      const char *text, const char *)
{
  gdb::option::complete_options
    (tracker, &text, gdb::option::PROCESS_OPTIONS_UNKNOWN_IS_ERROR,
     info_lanes_options (nullptr));
}

/* The MI command -lane-info.  */

struct mi_lane_info_command : public mi_command
{
  mi_lane_info_command ()
    : mi_command ("lane-info", nullptr)
  {}

  void invoke (mi_parse *parse) const override
  {
    parse->parse_argv ();
    if (parse->argc > 1)
      error (_("-lane-info: Usage: [LANE-ID]"));

    lane_filter filter;
    filter.all = true;
    const char *ids = parse->argc == 0 ? nullptr : parse->argv[0];
    print_lanes (current_uiout, matching_lanes (filter, ids));
  }
};

/* Implement the "lane" command.  */

static void
lane_command (const char *args, int from_tty)
{
  const simt_ops &ops = require_lanes ();
  if (args == nullptr)
    {
      int lane = current_lane ();
      gdb_printf (_("[Current lane is %d, thread %s (%s)]\n"), lane,
		  print_thread_id (inferior_thread ()),
		  ops.lane_target_id (lane).c_str ());
      return;
    }

  select_lane (inferior_thread (), parse_and_eval_long (args));
  notify_user_selected_context_changed (USER_SELECTED_THREAD
					| USER_SELECTED_FRAME);
}

/* Run COMMAND in LANE of the current thread, as FLAGS direct.  */

static void
apply_to_lane (int lane, const char *command, int from_tty,
	       const qcs_flags &flags)
{
  const simt_ops &ops = require_lanes ();
  bool is_active = has_lane (ops.active_lanes (), lane);
  std::string header;
  if (!flags.quiet)
    header = string_printf (_("\nLane %d (%s):\n"), lane,
			    ops.lane_target_id (lane).c_str ());

  scoped_restore_current_thread restore_thread;
  scoped_lane scope (lane);
  try
    {
      std::string output;
      execute_command_to_string (output, command, from_tty,
				 gdb_stdout->term_out ());
      if (!flags.silent || !output.empty ())
	gdb_printf ("%s%s", header.c_str (), output.c_str ());
    }
  catch (const gdb_exception_error &ex)
    {
      if (flags.silent)
	return;

      /* An inactive lane is no reason to leave out the ones after it.  */
      gdb_printf ("%s", header.c_str ());
      if (!flags.cont && (is_active || ex.error != NOT_AVAILABLE_ERROR))
	throw;
      gdb_printf ("%s\n", ex.what ());
    }
}

/* Implement the "lane apply" command.  */

static void
lane_apply_command (const char *args, int from_tty)
{
  if (args == nullptr)
    error (_("Please specify a list of lane IDs, or \"all\"."));

  std::string ids;
  if (!check_for_argument (&args, "all"))
    {
      number_or_range_parser parser (args);
      while (!parser.finished ())
	{
	  parser.get_number ();
	  if (parser.in_range ())
	    parser.skip_range ();
	}
      ids.assign (args, parser.cur_tok ());
      if (ids.empty ())
	error (_("Invalid lane ID: %s"), args);
      args = parser.cur_tok ();
    }

  lane_filter filter;
  qcs_flags flags;
  auto options = lane_apply_options (&filter, &flags);
  gdb::option::process_options
    (&args, gdb::option::PROCESS_OPTIONS_UNKNOWN_IS_OPERAND, options);
  validate_flags_qcs ("lane apply", &flags);
  if (*args == '\0')
    error (_("Please specify a command after the lanes."));

  for (int lane : matching_lanes (filter, ids.c_str ()))
    apply_to_lane (lane, args, from_tty, flags);
}

/* Return the value of $_lane.  */

static value *
make_lane_value (gdbarch *arch, internalvar *, void *)
{
  return value_from_longest (builtin_type (arch)->builtin_int,
			     maybe_current_lane ().value_or (0));
}

/* Return the value of $_lane_count.  */

static value *
make_lane_count_value (gdbarch *arch, internalvar *, void *)
{
  const simt_ops *ops = current_simt_ops ();
  return value_from_longest (builtin_type (arch)->builtin_int,
			     ops == nullptr ? 0 : ops->lane_count ());
}

INIT_GDB_FILE (lane_cmds)
{
  static cmd_list_element *lane_list;
  add_prefix_cmd ("lane", class_run, lane_command, _("\
Switch between the lanes of the current thread.\n\
Usage: lane [ID]\n\
Variables are read in the current lane.  With no ID, show which that is."),
		  &lane_list, 1, &cmdlist);

  static const std::string apply_help = gdb::option::build_help (_("\
Apply a command to lanes of the current thread.\n\
Usage: lane apply ID...|all [OPTION]... COMMAND\n\
Each ID is a lane's number, or a range such as 4-7.\n\
\n\
Options:\n\
%OPTIONS%"), lane_apply_options (nullptr, nullptr));
  add_cmd ("apply", class_run, lane_apply_command, apply_help.c_str (),
	   &lane_list);

  static const std::string info_help = gdb::option::build_help (_("\
Display the lanes of the current thread.\n\
Usage: info lanes [OPTION]... [ID]...\n\
A lane's state is A if it is active, I if it is inactive because it did not\n\
take the current path, and U if it is unused.\n\
\n\
Options:\n\
%OPTIONS%"), info_lanes_options (nullptr));
  set_cmd_completer_handle_brkchars
    (add_info ("lanes", info_lanes_command, info_help.c_str ()),
     info_lanes_completer);

  insert_mi_cmd_entry (std::make_unique<mi_lane_info_command> ());

  static const internalvar_funcs lane_funcs = { make_lane_value };
  create_internalvar_type_lazy ("_lane", &lane_funcs, nullptr);
  static const internalvar_funcs count_funcs = { make_lane_count_value };
  create_internalvar_type_lazy ("_lane_count", &count_funcs, nullptr);
}
