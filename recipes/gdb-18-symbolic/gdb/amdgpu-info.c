/* Commands that list AMDGPU agents, queues and dispatches.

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

#include "amdgpu-wave.h"
#include "cli/cli-cmds.h"
#include "cli/cli-utils.h"
#include "inferior.h"
#include "lane.h"
#include "mi/mi-cmds.h"
#include "mi/mi-parse.h"
#include "symtab.h"
#include "ui-out.h"
#include "value.h"

#include <map>

/* A column of a listing: its name in MI, and its heading.  */

struct column
{
  const char *name;
  const char *heading;
};

using cells = std::vector<std::string>;

/* A kind of object that can be listed.  */

struct listing
{
  const char *singular;
  const char *plural;

  /* The query that gives a wave's object.  */
  amd_dbgapi_wave_info_t of_wave;

  /* Return the handles of the objects of PROCESS.  */
  std::vector<ULONGEST> (*handles) (amd_dbgapi_process_id_t process);

  /* Return the cells of COLUMNS for the object HANDLE.  */
  cells (*describe) (ULONGEST handle);

  std::vector<column> columns;
};

/* Return the handles that LIST, one of amd-dbgapi's functions, gives for
   PROCESS.  */

template<typename Id,
	 amd_dbgapi_status_t (*list) (amd_dbgapi_process_id_t, size_t *, Id **,
				      amd_dbgapi_changed_t *)>
static std::vector<ULONGEST>
list_handles (amd_dbgapi_process_id_t process)
{
  size_t count;
  Id *ids;
  amd_dbgapi_status_t status = list (process, &count, &ids, nullptr);
  if (status != AMD_DBGAPI_STATUS_SUCCESS)
    error (_("amd-dbgapi query failed (%s)"), get_status_string (status));

  gdb::unique_xmalloc_ptr<Id> holder (ids);
  std::vector<ULONGEST> handles;
  for (size_t i = 0; i < count; ++i)
    handles.push_back (ids[i].handle);
  std::sort (handles.begin (), handles.end ());
  return handles;
}

/* Return the string TEXT that amd-dbgapi allocated, and free it.  */

static std::string
take_string (char *text)
{
  return gdb::unique_xmalloc_ptr<char> (text).get ();
}

/* Return the answer, of type T, to QUERY about the object HANDLE.  */

template<typename T>
static T
get (ULONGEST handle, amd_dbgapi_agent_info_t query)
{
  return amdgpu_query<T> (amd_dbgapi_agent_get_info, { handle }, query);
}

template<typename T>
static T
get (ULONGEST handle, amd_dbgapi_queue_info_t query)
{
  return amdgpu_query<T> (amd_dbgapi_queue_get_info, { handle }, query);
}

template<typename T>
static T
get (ULONGEST handle, amd_dbgapi_dispatch_info_t query)
{
  return amdgpu_query<T> (amd_dbgapi_dispatch_get_info, { handle }, query);
}

/* Return the name of the architecture of AGENT, such as "gfx906".  */

static std::string
architecture_name (ULONGEST agent)
{
  auto architecture = get<amd_dbgapi_architecture_id_t>
    (agent, AMD_DBGAPI_AGENT_INFO_ARCHITECTURE);
  std::string triple
    = take_string (amdgpu_query<char *> (amd_dbgapi_architecture_get_info,
					 architecture,
					 AMD_DBGAPI_ARCHITECTURE_INFO_NAME));
  return triple.substr (triple.rfind ("gfx"));
}

/* Implement listing::describe for agents.  */

static cells
describe_agent (ULONGEST agent)
{
  bool is_supported
    = (get<amd_dbgapi_agent_state_t> (agent, AMD_DBGAPI_AGENT_INFO_STATE)
       == AMD_DBGAPI_AGENT_STATE_SUPPORTED);
  auto os_id
    = get<amd_dbgapi_os_agent_id_t> (agent, AMD_DBGAPI_AGENT_INFO_OS_ID);
  auto cores = get<size_t> (agent, AMD_DBGAPI_AGENT_INFO_EXECUTION_UNIT_COUNT);
  auto waves_per_core
    = get<size_t> (agent, AMD_DBGAPI_AGENT_INFO_MAX_WAVES_PER_EXECUTION_UNIT);
  auto domain = get<uint16_t> (agent, AMD_DBGAPI_AGENT_INFO_PCI_DOMAIN);
  auto slot = get<uint16_t> (agent, AMD_DBGAPI_AGENT_INFO_PCI_SLOT);

  return { is_supported ? "A" : "U",
	   string_printf ("AMDGPU Agent (GPUID %s)", pulongest (os_id)),
	   is_supported ? architecture_name (agent) : "unknown",
	   take_string (get<char *> (agent, AMD_DBGAPI_AGENT_INFO_NAME)),
	   pulongest (cores), pulongest (cores * waves_per_core),
	   string_printf ("%04x:%02x:%02x.%d", domain, slot >> 8,
			  (slot >> 3) & 0x1f, slot & 7) };
}

/* Implement listing::describe for queues.  */

static cells
describe_queue (ULONGEST queue)
{
  auto agent = get<amd_dbgapi_agent_id_t> (queue, AMD_DBGAPI_QUEUE_INFO_AGENT);
  auto os_id
    = get<amd_dbgapi_os_queue_id_t> (queue, AMD_DBGAPI_QUEUE_INFO_OS_ID);
  auto bytes = get<amd_dbgapi_size_t> (queue, AMD_DBGAPI_QUEUE_INFO_SIZE);

  /* Only a queue of HSA packets can be read.  */
  amd_dbgapi_os_queue_packet_id_t read, write;
  size_t size;
  bool is_hsa = (amd_dbgapi_queue_packet_list ({ queue }, &read, &write, &size,
					       nullptr)
		 == AMD_DBGAPI_STATUS_SUCCESS);

  return { string_printf ("AMDGPU Queue %s:%s (QID %s)",
			  pulongest (agent.handle), pulongest (queue),
			  pulongest (os_id)),
	   is_hsa ? "HSA" : "other",
	   is_hsa ? pulongest (read) : "", is_hsa ? pulongest (write) : "",
	   pulongest (bytes),
	   core_addr_to_string (get<amd_dbgapi_global_address_t>
				  (queue, AMD_DBGAPI_QUEUE_INFO_ADDRESS)) };
}

/* Return the fences of DISPATCH, as in "B|Aa|Rs": a barrier, an acquire for the
   agent and a release for the system.  */

static std::string
describe_fences (ULONGEST dispatch)
{
  std::string text;
  if (get<amd_dbgapi_dispatch_barrier_t> (dispatch,
					  AMD_DBGAPI_DISPATCH_INFO_BARRIER)
      == AMD_DBGAPI_DISPATCH_BARRIER_PRESENT)
    text = "B";

  for (auto [letter, query]
	 : { std::pair ('A', AMD_DBGAPI_DISPATCH_INFO_ACQUIRE_FENCE),
	     std::pair ('R', AMD_DBGAPI_DISPATCH_INFO_RELEASE_FENCE) })
    if (auto scope = get<amd_dbgapi_dispatch_fence_scope_t> (dispatch, query);
	scope != AMD_DBGAPI_DISPATCH_FENCE_SCOPE_NONE)
      string_appendf (text, "%s%c%c", text.empty () ? "" : "|", letter,
		      (scope == AMD_DBGAPI_DISPATCH_FENCE_SCOPE_AGENT
		       ? 'a' : 's'));
  return text;
}

/* Implement listing::describe for dispatches.  */

static cells
describe_dispatch (ULONGEST dispatch)
{
  auto agent
    = get<amd_dbgapi_agent_id_t> (dispatch, AMD_DBGAPI_DISPATCH_INFO_AGENT);
  auto queue
    = get<amd_dbgapi_queue_id_t> (dispatch, AMD_DBGAPI_DISPATCH_INFO_QUEUE);
  auto packet = get<amd_dbgapi_os_queue_packet_id_t>
    (dispatch, AMD_DBGAPI_DISPATCH_INFO_OS_QUEUE_PACKET_ID);
  auto grid = get<amdgpu_dim3> (dispatch, AMD_DBGAPI_DISPATCH_INFO_GRID_SIZES);
  auto group = get<std::array<uint16_t, 3>>
    (dispatch, AMD_DBGAPI_DISPATCH_INFO_WORKGROUP_SIZES);
  auto shared = get<amd_dbgapi_size_t>
    (dispatch, AMD_DBGAPI_DISPATCH_INFO_GROUP_SEGMENT_SIZE);
  CORE_ADDR entry = get<amd_dbgapi_global_address_t>
    (dispatch, AMD_DBGAPI_DISPATCH_INFO_KERNEL_CODE_ENTRY_ADDRESS);

  const char *kernel = nullptr;
  const general_symbol_info *symbol;
  if (find_pc_partial_function_sym (entry, &symbol, nullptr, nullptr))
    kernel = symbol->print_name ();

  return { string_printf ("AMDGPU Dispatch %s:%s:%s (PKID %s)",
			  pulongest (agent.handle), pulongest (queue.handle),
			  pulongest (dispatch), pulongest (packet)),
	   string_printf ("[%u,%u,%u]", grid[0], grid[1], grid[2]),
	   string_printf ("[%u,%u,%u]", group[0], group[1], group[2]),
	   describe_fences (dispatch), pulongest (shared),
	   kernel != nullptr ? kernel : core_addr_to_string (entry) };
}

static const listing listings[] = {
  { "agent", "agents", AMD_DBGAPI_WAVE_INFO_AGENT,
    list_handles<amd_dbgapi_agent_id_t, amd_dbgapi_process_agent_list>,
    describe_agent,
    { { "state", "State" }, { "target-id", "Target Id" },
      { "architecture", "Architecture" }, { "name", "Device Name" },
      { "cores", "Cores" }, { "threads", "Threads" },
      { "location", "Location" } } },
  { "queue", "queues", AMD_DBGAPI_WAVE_INFO_QUEUE,
    list_handles<amd_dbgapi_queue_id_t, amd_dbgapi_process_queue_list>,
    describe_queue,
    { { "target-id", "Target Id" }, { "type", "Type" }, { "read", "Read" },
      { "write", "Write" }, { "size", "Size" }, { "addr", "Address" } } },
  { "dispatch", "dispatches", AMD_DBGAPI_WAVE_INFO_DISPATCH,
    list_handles<amd_dbgapi_dispatch_id_t, amd_dbgapi_process_dispatch_list>,
    describe_dispatch,
    { { "target-id", "Target Id" }, { "grid", "Grid" },
      { "workgroup", "Workgroup" }, { "fence", "Fence" },
      { "shared", "Shared" }, { "kernel-function", "Kernel Function" } } },
};

/* Return the handle of the current wave's object of the kind WHAT, or zero if
   there is none.  */

static ULONGEST
current_handle (const listing &what)
{
  uint64_t handle = 0;
  if (ptid_is_gpu (inferior_ptid))
    amd_dbgapi_wave_get_info (get_amd_dbgapi_wave_id (inferior_ptid),
			      what.of_wave, sizeof (handle), &handle);
  return handle;
}

/* Print to UIOUT the current inferior's objects of the kind WHAT.  If IDS is
   not null, print only those that it lists.  */

static void
print_listing (ui_out *uiout, const listing &what, const char *ids)
{
  std::map<ULONGEST, cells> rows;
  amd_dbgapi_process_id_t process
    = get_amd_dbgapi_process_id (current_inferior ());
  if (process != AMD_DBGAPI_PROCESS_NONE)
    for (ULONGEST handle : what.handles (process))
      if (number_is_in_list (ids, handle))
	rows[handle] = what.describe (handle);

  ULONGEST current = current_handle (what);
  std::optional<ui_out_emit_list> list;
  std::optional<ui_out_emit_table> table;
  if (uiout->is_mi_like_p ())
    list.emplace (uiout, what.plural);
  else if (rows.empty () && ids != nullptr)
    uiout->message (_("No %s match '%s'.\n"), what.plural, ids);
  else if (rows.empty ())
    uiout->message (_("No %s are currently active.\n"), what.plural);
  else
    {
      table.emplace (uiout, 2 + what.columns.size (), rows.size (),
		     what.plural);
      uiout->table_header (1, ui_left, "current", "");
      uiout->table_header (4, ui_left, "id", "Id");
      for (size_t i = 0; i < what.columns.size (); ++i)
	{
	  const column &column = what.columns[i];
	  size_t width = strlen (column.heading);
	  for (const auto &[handle, row] : rows)
	    width = std::max (width, row[i].size ());
	  uiout->table_header (width, ui_left, column.name, column.heading);
	}
      uiout->table_body ();
    }

  for (const auto &[handle, row] : rows)
    {
      ui_out_emit_tuple tuple (uiout, nullptr);
      if (table.has_value ())
	uiout->field_string ("current", handle == current ? "*" : "");
      uiout->field_unsigned ("id", handle);
      for (size_t i = 0; i < row.size (); ++i)
	uiout->field_string (what.columns[i].name, row[i]);
      uiout->text ("\n");
    }

  list.reset ();
  if (uiout->is_mi_like_p () && ids == nullptr && current != 0)
    uiout->field_unsigned
      (string_printf ("current-%s-id", what.singular).c_str (), current);
}

/* Implement the "info" command for the listing number INDEX.  */

template<int index>
static void
info_command (const char *args, int from_tty)
{
  print_listing (current_uiout, listings[index], args);
}

/* The MI command for a listing.  */

struct mi_listing_command : public mi_command
{
  mi_listing_command (const char *name, const listing &what)
    : mi_command (name, nullptr),
      m_what (what)
  {}

  void invoke (mi_parse *parse) const override
  {
    parse->parse_argv ();
    if (parse->argc > 1)
      error (_("-%s: Usage: [ID]"), name ());
    print_listing (current_uiout, m_what,
		   parse->argc == 0 ? nullptr : parse->argv[0]);
  }

private:
  const listing &m_what;
};

/* Return the value of $_agent, $_queue or $_dispatch.  WHAT is its listing.  */

static value *
make_current_id_value (gdbarch *arch, internalvar *, void *what)
{
  return value_from_longest (builtin_type (arch)->builtin_int,
			     current_handle (*(const listing *) what));
}

/* Make the listing number INDEX known by the MI command MI_NAME, the
   convenience variable VARIABLE, and an "info" command with the help DOC.  */

template<int index>
static void
add_listing (const char *mi_name, const char *variable, const char *doc)
{
  static const internalvar_funcs funcs = { make_current_id_value };
  const listing &what = listings[index];
  add_info (what.plural, info_command<index>, doc);
  insert_mi_cmd_entry (std::make_unique<mi_listing_command> (mi_name, what));
  create_internalvar_type_lazy (variable, &funcs, (void *) &what);
}

INIT_GDB_FILE (amdgpu_info)
{
  add_listing<0> ("agent-info", "_agent", _("\
Display the GPUs of the current inferior.\n\
Usage: info agents [ID]...\n\
An agent's state is A if it can be debugged, and U if it is not supported."));

  add_listing<1> ("queue-info", "_queue", _("\
Display the GPU queues of the current inferior.\n\
Usage: info queues [ID]..."));

  add_listing<2> ("dispatch-info", "_dispatch", _("\
Display the kernel launches of the current inferior that have waves.\n\
Usage: info dispatches [ID]...\n\
The grid and the work-group are measured in work-items, and the shared memory\n\
of a work-group in bytes."));
}
