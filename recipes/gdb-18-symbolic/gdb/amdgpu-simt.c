/* Lanes, frames and variables for AMDGPU.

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

#include "amdgpu-simt.h"

#include "amdgpu-frame.h"
#include "amdgpu-location.h"
#include "amdgpu-lookup.h"
#include "amdgpu-memory.h"
#include "amdgpu-return.h"
#include "amdgpu-wave.h"
#include "inferior.h"
#include "simt.h"

/* A wave is a thread, and its work-items are the lanes.  */

struct amdgpu_simt_ops : public simt_ops
{
  int lane_count () const override
  { return amdgpu_wave::current ().lane_count (); }

  lane_mask used_lanes () const override
  { return amdgpu_wave::current ().used_lanes (); }

  lane_mask active_lanes () const override
  { return amdgpu_active_lanes (); }

  std::string lane_target_id (int lane) const override;

  bool is_local_address (CORE_ADDR address) const override
  { return amdgpu_in_aperture (address); }

  value *read_variable (symbol *var, const frame_info_ptr &frame) const override
  { return amdgpu_read_variable (var, frame); }

  block_symbol lookup_variable (const char *name, const block *block,
				block_symbol found) const override
  { return amdgpu_lookup_variable (name, block, found); }

  type *pointer_in_address_class (type *pointer, int address_class,
				  const char *producer) const override
  { return amdgpu_pointer_in_address_class (pointer, address_class, producer); }

  void return_to (const frame_info_ptr &caller) const override
  { amdgpu_return_to (caller); }
};

std::string
amdgpu_simt_ops::lane_target_id (int lane) const
{
  const amdgpu_wave &wave = amdgpu_wave::current ();
  auto agent = amdgpu_query<amd_dbgapi_agent_id_t>
    (amd_dbgapi_wave_get_info, wave.id (), AMD_DBGAPI_WAVE_INFO_AGENT);
  auto queue = amdgpu_query<amd_dbgapi_queue_id_t>
    (amd_dbgapi_wave_get_info, wave.id (), AMD_DBGAPI_WAVE_INFO_QUEUE);
  const char *dispatch
    = wave.has_launch () ? pulongest (wave.launch ().dispatch.handle) : "?";

  return string_printf ("AMDGPU Lane %s:%s:%s:%s/%d %s%s",
			pulongest (agent.handle), pulongest (queue.handle),
			dispatch, pulongest (wave.id ().handle), lane,
			wave.group_str ().c_str (),
			wave.work_item_str (lane).c_str ());
}

/* See amdgpu-simt.h.  */

void
amdgpu_init_simt (gdbarch *arch)
{
  static const amdgpu_simt_ops ops;
  set_simt_ops (arch, &ops);
  amdgpu_init_frames (arch);
  amdgpu_init_pointers (arch);
  amdgpu_init_return_values (arch);
}
