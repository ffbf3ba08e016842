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

#ifndef GDB_AMDGPU_WAVE_H
#define GDB_AMDGPU_WAVE_H

#include "amd-dbgapi-target.h"
#include "simt.h"

#include <array>
#include <optional>

/* Return the answer, of type T, that GET_INFO gives to QUERY about ID.
   GET_INFO is one of amd-dbgapi's functions.  */

template<typename T, typename Id, typename Query>
T
amdgpu_query (amd_dbgapi_status_t (*get_info) (Id, Query, size_t, void *),
	      Id id, Query query)
{
  T result;
  amd_dbgapi_status_t status = get_info (id, query, sizeof (result), &result);
  if (status != AMD_DBGAPI_STATUS_SUCCESS)
    error (_("amd-dbgapi query failed (%s)"), get_status_string (status));
  return result;
}

/* DWARF register numbers, from "Register Identifier" in LLVM's
   AMDGPUUsage.  */

constexpr int AMDGPU_DWARF_EXEC_WAVE32 = 1;
constexpr int AMDGPU_DWARF_EXEC_WAVE64 = 17;
constexpr int AMDGPU_DWARF_S0 = 32;
constexpr int AMDGPU_DWARF_S64 = 1088;
constexpr int AMDGPU_DWARF_V0_WAVE32 = 1536;
constexpr int AMDGPU_DWARF_V0_WAVE64 = 2560;
constexpr int AMDGPU_DWARF_V0_TO_A0 = 512;

/* A position or a size in three dimensions.  */

using amdgpu_dim3 = std::array<uint32_t, 3>;

/* How the wave's kernel was launched, and the wave's part in that.  */

struct amdgpu_launch
{
  amd_dbgapi_dispatch_id_t dispatch;

  /* The number of work-groups, and the position of the wave's.  */
  amdgpu_dim3 group_count;
  amdgpu_dim3 group_position;

  /* The size of the wave's work-group, which the edge of the grid may have
     cut short.  */
  amdgpu_dim3 group_size;

  /* The number of the wave in its work-group.  */
  uint32_t wave_in_group;

  /* The bytes of shared memory that the kernel's variables take up, and those
     together with what was added at launch.  */
  ULONGEST static_shared_size;
  ULONGEST shared_size;
};

/* The facts that hold for the whole life of a wave.  */

class amdgpu_wave
{
public:
  /* Return the current thread's.  Throw an error if it is not a wave.  */
  static const amdgpu_wave &current ();

  explicit amdgpu_wave (amd_dbgapi_wave_id_t id);

  amd_dbgapi_wave_id_t id () const
  { return m_id; }

  int lane_count () const
  { return m_lane_count; }

  /* Return the lanes that have a work-item.  */
  lane_mask used_lanes () const;

  /* Return true if the launch is known.  It is not if it came before GDB
     attached.  */
  bool has_launch () const
  { return m_launch.has_value (); }

  /* Return the launch, or throw an error if it is not known.  */
  const amdgpu_launch &launch () const;

  /* Return the position in its work-group of the work-item in LANE.  */
  amdgpu_dim3 work_item (int lane) const;

  /* Return "(X,Y,Z)" for the work-group and "[X,Y,Z]" for the work-item in
     LANE, with question marks for what is not known.  */
  std::string group_str () const;
  std::string work_item_str (int lane) const;

  /* Return the offset in each lane's private memory that POINTER, a value of
     the stack pointer or the like, stands for.  */
  uint32_t stack_offset (uint32_t pointer) const
  { return m_stack_counts_all_lanes ? pointer / m_lane_count : pointer; }

  /* Return the GDB numbers in ARCH of the scalar register REG, and of VGPR.
     Both halves of the execution mask are in one register.  */
  int scalar_regnum (gdbarch *arch, int reg) const;
  int vgpr_regnum (gdbarch *arch, int vgpr) const;

private:
  void fetch_launch ();

  amd_dbgapi_wave_id_t m_id;
  int m_lane_count;
  std::optional<amdgpu_launch> m_launch;

  /* True if the stack is reached with buffer instructions, whose offsets count
     the bytes of all lanes, and not with scratch instructions.  */
  bool m_stack_counts_all_lanes;
};

#endif /* GDB_AMDGPU_WAVE_H */
