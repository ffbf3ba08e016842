/* What is known about an AMDGPU wave.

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

#include "amdgpu-insn.h"
#include "gdbarch.h"
#include "gdbcore.h"
#include "gdbsupport/unordered_map.h"
#include "gdbthread.h"
#include "inferior.h"
#include "observable.h"
#include "target.h"

/* The fields of a kernel descriptor, from "Kernel Descriptor" in LLVM's
   AMDGPUUsage.  */

constexpr int GROUP_SEGMENT_FIXED_SIZE_OFFSET = 0;
constexpr int KERNEL_CODE_PROPERTIES_OFFSET = 56;
constexpr int ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER = 1;

static gdb::unordered_map<const thread_info *, std::unique_ptr<amdgpu_wave>>
  waves;

/* See amdgpu-wave.h.  */

const amdgpu_wave &
amdgpu_wave::current ()
{
  if (!ptid_is_gpu (inferior_ptid))
    error (_("The current thread is not an AMDGPU wave."));

  std::unique_ptr<amdgpu_wave> &wave = waves[inferior_thread ()];
  if (wave == nullptr)
    wave = std::make_unique<amdgpu_wave>
      (get_amd_dbgapi_wave_id (inferior_ptid));
  return *wave;
}

/* Return true if code for ARCH uses buffer instructions for its stack by
   default.  The chips with architected flat scratch have no choice.  */

static bool
defaults_to_buffer_stack (gdbarch *arch)
{
  const char *name = gdbarch_bfd_arch_info (arch)->printable_name;
  for (const char *family : { "gfx90", "gfx9-generic", "gfx10" })
    if (strstr (name, family) != nullptr)
      return true;
  return false;
}

amdgpu_wave::amdgpu_wave (amd_dbgapi_wave_id_t id)
  : m_id (id),
    m_lane_count (amdgpu_query<size_t> (amd_dbgapi_wave_get_info, id,
					AMD_DBGAPI_WAVE_INFO_LANE_COUNT)),
    m_stack_counts_all_lanes
      (defaults_to_buffer_stack (target_thread_architecture (inferior_ptid)))
{
  fetch_launch ();
}

/* Set M_LAUNCH if amd-dbgapi knows the wave's dispatch.  */

void
amdgpu_wave::fetch_launch ()
{
  amdgpu_launch launch;
  if (amd_dbgapi_wave_get_info (m_id, AMD_DBGAPI_WAVE_INFO_DISPATCH,
				sizeof (launch.dispatch), &launch.dispatch)
	!= AMD_DBGAPI_STATUS_SUCCESS
      || launch.dispatch == AMD_DBGAPI_DISPATCH_NONE)
    return;

  launch.group_position
    = amdgpu_query<amdgpu_dim3> (amd_dbgapi_wave_get_info, m_id,
				 AMD_DBGAPI_WAVE_INFO_WORKGROUP_COORD);
  launch.wave_in_group
    = amdgpu_query<uint32_t> (amd_dbgapi_wave_get_info, m_id,
			      AMD_DBGAPI_WAVE_INFO_WAVE_NUMBER_IN_WORKGROUP);

  auto grid
    = amdgpu_query<amdgpu_dim3> (amd_dbgapi_dispatch_get_info, launch.dispatch,
				 AMD_DBGAPI_DISPATCH_INFO_GRID_SIZES);
  auto group = amdgpu_query<std::array<uint16_t, 3>>
    (amd_dbgapi_dispatch_get_info, launch.dispatch,
     AMD_DBGAPI_DISPATCH_INFO_WORKGROUP_SIZES);
  for (int i = 0; i < 3; ++i)
    {
      ULONGEST full = std::max<ULONGEST> (group[i], 1);
      ULONGEST items = std::max<ULONGEST> (grid[i], 1);
      launch.group_count[i] = (items + full - 1) / full;
      launch.group_size[i]
	= std::min (full, items - full * launch.group_position[i]);
    }

  launch.shared_size = amdgpu_query<amd_dbgapi_size_t>
    (amd_dbgapi_dispatch_get_info, launch.dispatch,
     AMD_DBGAPI_DISPATCH_INFO_GROUP_SEGMENT_SIZE);

  CORE_ADDR descriptor = amdgpu_query<amd_dbgapi_global_address_t>
    (amd_dbgapi_dispatch_get_info, launch.dispatch,
     AMD_DBGAPI_DISPATCH_INFO_KERNEL_DESCRIPTOR_ADDRESS);
  launch.static_shared_size = read_memory_unsigned_integer
    (descriptor + GROUP_SEGMENT_FIXED_SIZE_OFFSET, 4, BFD_ENDIAN_LITTLE);
  ULONGEST properties = read_memory_unsigned_integer
    (descriptor + KERNEL_CODE_PROPERTIES_OFFSET, 2, BFD_ENDIAN_LITTLE);
  m_stack_counts_all_lanes
    = (properties & ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER) != 0;

  m_launch = launch;
}

/* See amdgpu-wave.h.  */

const amdgpu_launch &
amdgpu_wave::launch () const
{
  if (!has_launch ())
    error (_("The wave was launched before GDB attached.  Start the program "
	     "with HSA_ENABLE_DEBUG=1 to record its launches."));
  return *m_launch;
}

/* See amdgpu-wave.h.  */

lane_mask
amdgpu_wave::used_lanes () const
{
  int count = m_lane_count;
  if (has_launch ())
    {
      const amdgpu_dim3 &size = m_launch->group_size;
      int earlier = m_launch->wave_in_group * m_lane_count;
      count = std::clamp<int> (size[0] * size[1] * size[2] - earlier, 1, count);
    }
  return ~lane_mask (0) >> (64 - count);
}

/* See amdgpu-wave.h.  */

amdgpu_dim3
amdgpu_wave::work_item (int lane) const
{
  const amdgpu_dim3 &size = launch ().group_size;
  uint32_t index = launch ().wave_in_group * m_lane_count + lane;
  return { index % size[0], index / size[0] % size[1],
	   index / (size[0] * size[1]) };
}

/* See amdgpu-wave.h.  */

std::string
amdgpu_wave::group_str () const
{
  if (!has_launch ())
    return "(?,?,?)";

  auto [x, y, z] = m_launch->group_position;
  return string_printf ("(%u,%u,%u)", x, y, z);
}

/* See amdgpu-wave.h.  */

std::string
amdgpu_wave::work_item_str (int lane) const
{
  if (!has_launch () || !has_lane (used_lanes (), lane))
    return "[?,?,?]";

  auto [x, y, z] = work_item (lane);
  return string_printf ("[%u,%u,%u]", x, y, z);
}

/* See amdgpu-wave.h.  */

int
amdgpu_wave::scalar_regnum (gdbarch *arch, int reg) const
{
  int number;
  if (reg >= AMDGPU_EXEC_LO)
    number = (m_lane_count == 32
	      ? AMDGPU_DWARF_EXEC_WAVE32 : AMDGPU_DWARF_EXEC_WAVE64);
  else
    number = reg < 64 ? AMDGPU_DWARF_S0 + reg : AMDGPU_DWARF_S64 + reg - 64;
  return gdbarch_dwarf2_reg_to_regnum (arch, number);
}

/* See amdgpu-wave.h.  */

int
amdgpu_wave::vgpr_regnum (gdbarch *arch, int vgpr) const
{
  int v0 = m_lane_count == 32 ? AMDGPU_DWARF_V0_WAVE32 : AMDGPU_DWARF_V0_WAVE64;
  if (vgpr >= AMDGPU_FIRST_AGPR)
    vgpr += AMDGPU_DWARF_V0_TO_A0 - AMDGPU_FIRST_AGPR;
  return gdbarch_dwarf2_reg_to_regnum (arch, v0 + vgpr);
}

INIT_GDB_FILE (amdgpu_wave)
{
  gdb::observers::thread_deleted.attach
    ([] (thread_info *thread) { waves.erase (thread); }, "amdgpu-wave");
}
