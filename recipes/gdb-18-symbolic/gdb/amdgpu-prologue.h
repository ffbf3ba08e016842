/* Prologue analysis for AMDGPU.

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

#ifndef GDB_AMDGPU_PROLOGUE_H
#define GDB_AMDGPU_PROLOGUE_H

/* Clang before 23 describes no frames for AMDGPU, and the ABI does not say
   where a function keeps its return address: it picks any free register, or
   any lane of a vector register, which it may save in turn.  So this analysis
   follows the values that a function was entered with through all of its
   instructions.  When in doubt it forgets a value.  */

#include "amdgpu-insn.h"

#include <array>
#include <bitset>
#include <map>
#include <set>

/* A 32-bit value: (what ORIGIN held on entry + OFFSET) & MASK.  */

struct amdgpu_value
{
  /* Values of ORIGIN that are not scalar registers.  */
  enum
  {
    UNKNOWN = -1,
    ZERO = -2,

    /* The low or high half of a mask of lanes, all of which were active on
       entry.  Lanes that wait for others to catch up are kept in these.  */
    SOME_LANES_LO = -3,
    SOME_LANES_HI = -4,
  };

  int origin = UNKNOWN;
  uint32_t offset = 0;
  uint32_t mask = ~0u;

  bool is_known () const
  { return origin != UNKNOWN; }

  /* Return true if this is just what REG held on entry.  */
  bool is_entry_value_of (int reg) const
  { return *this == amdgpu_value { reg }; }

  /* Return true if this has no lanes but those that were active on entry, as
     the low (0) or high (1) HALF of a mask.  */
  bool has_only_entry_lanes (int half) const
  {
    return (is_entry_value_of (AMDGPU_EXEC_LO + half)
	    || *this == amdgpu_value { SOME_LANES_LO - half }
	    || *this == amdgpu_value { ZERO });
  }

  bool operator== (const amdgpu_value &other) const
  {
    return (origin == other.origin && offset == other.offset
	    && mask == other.mask);
  }
};

/* The scalar values in the lanes of vectors.  The key is a number for the
   vector, and the lane.  */

using amdgpu_lane_values = std::map<std::pair<int, int>, amdgpu_value>;

/* Which lanes vector instructions act on.  */

enum class amdgpu_lanes
{
  /* Those that are on the current path of the program.  */
  ACTIVE,

  /* The others, or all, while registers are saved or restored.  */
  INACTIVE,
  ALL,
};

/* Where the caller's value of a VGPR is in private memory.  */

struct amdgpu_save_slot
{
  /* A stack address as registers hold it, and a further number of bytes.  */
  amdgpu_value base;
  int offset;

  /* The lanes that were saved, by their state on entry.  */
  amdgpu_lanes lanes;

  bool operator== (const amdgpu_save_slot &other) const
  {
    return base == other.base && offset == other.offset && lanes == other.lanes;
  }
};

/* What is known at one point in a function.  */

struct amdgpu_state
{
  /* The values of the scalar registers.  */
  std::array<amdgpu_value, AMDGPU_NUM_SCALARS> scalars;

  /* The scalar values that are kept in VGPRs, and in VGPRs that have been
     spilled, by their offset from the frame pointer.  */
  amdgpu_lane_values lanes;
  amdgpu_lane_values spilled_lanes;

  /* The VGPRs that are as they were on entry, and those that were saved.  */
  std::bitset<AMDGPU_NUM_VGPRS> intact;
  std::map<int, amdgpu_save_slot> saved;

  /* What the execution mask enables.  Unless that is the active lanes, the
     program's own mask is in the scalar register PROGRAM_MASK.  */
  amdgpu_lanes enabled = amdgpu_lanes::ACTIVE;
  int program_mask = AMDGPU_EXEC_LO;
};

/* The analysis of a function or a kernel.  */

class amdgpu_function
{
public:
  amdgpu_function (const amdgpu_code &code, bool is_kernel);

  /* Return what is known before the instruction at PC is executed.  For an
     address within a call instruction, return what holds during the call.  */
  const amdgpu_state &state_at (CORE_ADDR pc) const;

  /* Return true if PC follows one of this function's calls.  */
  bool is_return_address (CORE_ADDR pc) const
  { return m_return_addresses.count (pc) != 0; }

  CORE_ADDR start () const
  { return m_states.begin ()->first; }

  /* Return true if waves begin here, so that there is no caller.  */
  bool is_kernel () const
  { return m_is_kernel; }

  /* Return true if the function points the frame pointer at its frame.  */
  bool has_frame_pointer () const
  { return m_has_frame_pointer; }

private:
  /* Each state holds from its address to that of the next.  */
  std::map<CORE_ADDR, amdgpu_state> m_states;

  std::set<CORE_ADDR> m_return_addresses;
  bool m_is_kernel;
  bool m_has_frame_pointer = false;
};

/* Return the analysis of the function that contains PC, or nullptr if no
   symbol gives its bounds.  */

extern const amdgpu_function *amdgpu_find_function (CORE_ADDR pc);

/* Return the address at which the arguments of the function that contains PC
   are in place, if its line table marks that.  */

extern std::optional<CORE_ADDR> amdgpu_prologue_end (CORE_ADDR pc);

#endif /* GDB_AMDGPU_PROLOGUE_H */
