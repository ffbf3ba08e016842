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

#include "amdgpu-prologue.h"

#include "amdgpu-tdep.h"
#include "block.h"
#include "event-top.h"
#include "minsyms.h"
#include "objfiles.h"
#include "symtab.h"

using scalar_set = std::bitset<AMDGPU_NUM_SCALARS>;

/* The VGPRs below this one may hold arguments.  A function that stores one
   for its active lanes does so for its own sake, and may reuse the slot.  */

constexpr int FIRST_PRESERVED_VGPR = 32;

/* Applies instructions to a state.  */

class interpreter
{
public:
  interpreter (amdgpu_state &state, bool is_kernel)
    : m_state (state),
      m_is_kernel (is_kernel)
  {}

  /* Apply INSN, after which the scalar registers LIVE may yet be read.
     Return true if the state changed.  */
  bool step (const amdgpu_insn &insn, const scalar_set &live);

private:
  amdgpu_value read (const amdgpu_operand &operand, int index = 0) const;
  amdgpu_value result (const amdgpu_insn &insn, int index) const;
  amdgpu_value combine_masks (amdgpu_opcode opcode, const amdgpu_operand &left,
			      const amdgpu_operand &right, int half) const;
  bool worth_following (const amdgpu_value &value) const;
  void forget (amdgpu_lane_values &values, int first, int last);
  void copy (const amdgpu_lane_values &from, int from_vector,
	     amdgpu_lane_values &to, int to_vector);
  void set_scalar (int reg, amdgpu_value value);
  void clobber_vgpr (int vgpr);
  void write_lane (const amdgpu_insn &insn);
  void save_callers_vgpr (const amdgpu_insn &insn);
  void spill (const amdgpu_insn &insn);
  void reload (const amdgpu_insn &insn);
  void call (const scalar_set &live);
  void note_mask_change (const amdgpu_insn &insn);
  void write_outputs (const amdgpu_insn &insn);
  void keep_only (const amdgpu_frame_rules &rules);

  amdgpu_state &m_state;
  bool m_is_kernel;
  bool m_changed = false;
};

/* Return true if a copy of VALUE could help to find the caller.  Leaving out
   the rest keeps the number of distinct states small.  */

bool
interpreter::worth_following (const amdgpu_value &value) const
{
  return (!m_is_kernel
	  && (value.origin >= AMDGPU_RA_LO || value.has_only_entry_lanes (0)
	      || value.has_only_entry_lanes (1)));
}

/* Return the value of the 32 bits number INDEX of OPERAND.  */

amdgpu_value
interpreter::read (const amdgpu_operand &operand, int index) const
{
  if (operand.kind == amdgpu_operand::SCALAR && index < operand.count)
    return m_state.scalars[operand.first + index];
  if (operand.kind == amdgpu_operand::CONSTANT
      && (index == 0 || operand.constant == 0))
    return { amdgpu_value::ZERO, operand.constant };
  return {};
}

/* Return the low (0) or high (1) HALF of what OPCODE makes of LEFT and RIGHT,
   if they are masks of lanes.  */

amdgpu_value
interpreter::combine_masks (amdgpu_opcode opcode, const amdgpu_operand &left,
			    const amdgpu_operand &right, int half) const
{
  bool left_entered = read (left, half).has_only_entry_lanes (half);
  bool right_entered = read (right, half).has_only_entry_lanes (half);
  bool entered = left_entered && right_entered;

  if (opcode == amdgpu_opcode::AND)
    entered = left_entered || right_entered;
  else if (opcode == amdgpu_opcode::AND_NOT)
    entered = left_entered;
  else if (opcode == amdgpu_opcode::OR && left_entered
	   && read (right, half).is_entry_value_of (AMDGPU_EXEC_LO + half))
    return read (right, half);

  if (!entered)
    return {};
  return { amdgpu_value::SOME_LANES_LO - half };
}

/* Return the 32 bits number INDEX of the first output of INSN.  */

amdgpu_value
interpreter::result (const amdgpu_insn &insn, int index) const
{
  const std::vector<amdgpu_operand> &in = insn.inputs;
  switch (insn.opcode)
    {
    case amdgpu_opcode::MOVE:
      return read (in[0], index);

    case amdgpu_opcode::ADD:
    case amdgpu_opcode::AND:
      if (amdgpu_value value = read (in[0]);
	  (value.origin == AMDGPU_SP || value.origin == amdgpu_value::ZERO)
	  && value.mask == ~0u && insn.outputs[0].count == 1
	  && in[1].kind == amdgpu_operand::CONSTANT)
	{
	  if (insn.opcode == amdgpu_opcode::ADD)
	    value.offset += in[1].constant;
	  else
	    value.mask = in[1].constant;
	  return value;
	}
      if (insn.opcode == amdgpu_opcode::ADD)
	return {};
      [[fallthrough]];

    case amdgpu_opcode::AND_NOT:
    case amdgpu_opcode::OR:
    case amdgpu_opcode::XOR:
      return combine_masks (insn.opcode, in[0], in[1], index);

    case amdgpu_opcode::AND_SAVE_EXEC:
    case amdgpu_opcode::OR_SAVE_EXEC:
    case amdgpu_opcode::XOR_SAVE_EXEC:
    case amdgpu_opcode::OTHER_SAVE_EXEC:
      return m_state.scalars[AMDGPU_EXEC_LO + index];

    case amdgpu_opcode::READ_LANE:
      if (in[0].kind == amdgpu_operand::VECTOR
	  && in[1].kind == amdgpu_operand::CONSTANT)
	if (auto it = m_state.lanes.find ({ in[0].first, in[1].constant });
	    it != m_state.lanes.end ())
	  return it->second;
      return {};

    default:
      return {};
    }
}

/* Record that the scalar register REG holds VALUE.  */

void
interpreter::set_scalar (int reg, amdgpu_value value)
{
  /* A kernel's stack begins at a constant.  */
  bool is_stack_constant = (value.origin == amdgpu_value::ZERO
			    && (reg == AMDGPU_SP || reg == AMDGPU_FP));
  if (!is_stack_constant && !worth_following (value))
    value = {};

  if (reg == AMDGPU_FP)
    forget (m_state.spilled_lanes, INT_MIN, INT_MAX);

  m_changed |= !(m_state.scalars[reg] == value);
  m_state.scalars[reg] = value;
}

/* Remove from VALUES the vectors numbered from FIRST up to LAST.  */

void
interpreter::forget (amdgpu_lane_values &values, int first, int last)
{
  auto begin = values.lower_bound ({ first, 0 });
  auto end = values.lower_bound ({ last, 0 });
  m_changed |= begin != end;
  values.erase (begin, end);
}

/* Copy the lanes of FROM_VECTOR in FROM to those of TO_VECTOR in TO.  */

void
interpreter::copy (const amdgpu_lane_values &from, int from_vector,
		   amdgpu_lane_values &to, int to_vector)
{
  for (auto it = from.lower_bound ({ from_vector, 0 });
       it != from.end () && it->first.first == from_vector; ++it)
    {
      to[{ to_vector, it->first.second }] = it->second;
      m_changed = true;
    }
}

/* Record that any lane of VGPR may have been written.  */

void
interpreter::clobber_vgpr (int vgpr)
{
  m_changed |= m_state.intact[vgpr];
  m_state.intact[vgpr] = false;
  forget (m_state.lanes, vgpr, vgpr + 1);
}

/* Apply INSN, a WRITE_LANE.  */

void
interpreter::write_lane (const amdgpu_insn &insn)
{
  int vgpr = insn.outputs[0].first;
  if (insn.inputs[1].kind != amdgpu_operand::CONSTANT)
    {
      clobber_vgpr (vgpr);
      return;
    }

  std::pair<int, int> place (vgpr, insn.inputs[1].constant);
  amdgpu_value value = read (insn.inputs[0]);
  m_changed |= m_state.intact[vgpr];
  m_state.intact[vgpr] = false;
  m_changed |= m_state.lanes.erase (place) != 0;
  if (worth_following (value))
    {
      m_state.lanes[place] = value;
      m_changed = true;
    }
}

/* If INSN, a SPILL, saves the caller's value of a VGPR, record where.  */

void
interpreter::save_callers_vgpr (const amdgpu_insn &insn)
{
  int vgpr = insn.inputs[0].first;
  amdgpu_value base = read (insn.inputs[1]);
  if (insn.inputs[0].kind != amdgpu_operand::VECTOR || insn.inputs[0].count != 1
      || !m_state.intact[vgpr] || base.origin != AMDGPU_SP)
    return;

  /* Unless all lanes are saved, it must be clear which are.  */
  bool is_entry_mask
    = m_state.scalars[m_state.program_mask].is_entry_value_of (AMDGPU_EXEC_LO);
  if (m_state.enabled != amdgpu_lanes::ALL && !is_entry_mask)
    return;
  if (m_state.enabled == amdgpu_lanes::ACTIVE && vgpr < FIRST_PRESERVED_VGPR)
    return;

  amdgpu_save_slot slot { base, insn.offset, m_state.enabled };
  m_changed |= m_state.saved.emplace (vgpr, slot).second;
}

/* Return true if OPERAND is the frame pointer.  */

static bool
is_frame_pointer (const amdgpu_operand &operand)
{
  return operand.kind == amdgpu_operand::SCALAR && operand.first == AMDGPU_FP;
}

/* Apply INSN, a SPILL.  */

void
interpreter::spill (const amdgpu_insn &insn)
{
  save_callers_vgpr (insn);

  const amdgpu_operand &data = insn.inputs[0];
  if (!is_frame_pointer (insn.inputs[1])
      || data.kind != amdgpu_operand::VECTOR)
    {
      forget (m_state.spilled_lanes, INT_MIN, INT_MAX);
      return;
    }

  forget (m_state.spilled_lanes, insn.offset - 3, insn.offset + 4 * data.count);
  if (m_state.enabled == amdgpu_lanes::ALL)
    copy (m_state.lanes, data.first, m_state.spilled_lanes, insn.offset);
}

/* Apply INSN, a RELOAD.  */

void
interpreter::reload (const amdgpu_insn &insn)
{
  write_outputs (insn);
  if (m_state.enabled == amdgpu_lanes::ALL && is_frame_pointer (insn.inputs[0])
      && insn.outputs[0].kind == amdgpu_operand::VECTOR)
    copy (m_state.spilled_lanes, insn.offset, m_state.lanes,
	  insn.outputs[0].first);
}

/* Apply a call, after which the scalar registers LIVE may yet be read.

   The compiler may know that the callee spares more registers than the ABI
   demands.  So a copy survives if the function goes on to use it.  The lanes
   that hold the caller's registers are reserved for the whole function.  */

void
interpreter::call (const scalar_set &live)
{
  for (int reg = 0; reg < AMDGPU_NUM_SGPRS; ++reg)
    if (!live[reg] && (reg < AMDGPU_SP || reg > AMDGPU_BP)
	&& !m_state.scalars[reg].is_entry_value_of (reg))
      set_scalar (reg, {});

  /* Masks may also be in a VGPR that is spilled around calls.  */
  std::set<int> spilled;
  for (const auto &[place, value] : m_state.lanes)
    if (!amdgpu_is_preserved_vgpr (place.first))
      spilled.insert (place.first);
  for (const auto &[place, value] : m_state.lanes)
    if (value.origin >= AMDGPU_RA_LO && value.origin < AMDGPU_NUM_SGPRS)
      spilled.erase (place.first);
  for (int vgpr : spilled)
    clobber_vgpr (vgpr);
}

/* Record which lanes are enabled after INSN, which writes the execution
   mask.  */

void
interpreter::note_mask_change (const amdgpu_insn &insn)
{
  bool with_all_ones = (!insn.inputs.empty ()
			&& insn.inputs[0].kind == amdgpu_operand::CONSTANT
			&& insn.inputs[0].constant == ~0u);
  bool was_active = m_state.enabled == amdgpu_lanes::ACTIVE;
  bool is_or = insn.opcode == amdgpu_opcode::OR_SAVE_EXEC;

  amdgpu_lanes enabled = amdgpu_lanes::ACTIVE;
  if (with_all_ones && was_active
      && (is_or || insn.opcode == amdgpu_opcode::XOR_SAVE_EXEC)
      && insn.outputs[0].kind == amdgpu_operand::SCALAR)
    {
      enabled = is_or ? amdgpu_lanes::ALL : amdgpu_lanes::INACTIVE;
      m_state.program_mask = insn.outputs[0].first;
    }
  else if (with_all_ones && !was_active && insn.opcode == amdgpu_opcode::MOVE)
    enabled = amdgpu_lanes::ALL;
  else
    m_state.program_mask = AMDGPU_EXEC_LO;

  /* Where paths part or join, the lanes are among those that entered.  */
  bool follows_program
    = (was_active && !with_all_ones
       && (is_or || insn.opcode == amdgpu_opcode::AND_SAVE_EXEC
	   || insn.opcode == amdgpu_opcode::OR));
  for (int half = 0; half < insn.outputs.back ().count; ++half)
    if (follows_program && !m_state.scalars[AMDGPU_EXEC_LO + half].is_known ())
      set_scalar (AMDGPU_EXEC_LO + half,
		  { amdgpu_value::SOME_LANES_LO - half });

  m_changed |= enabled != m_state.enabled;
  m_state.enabled = enabled;
}

/* Record what INSN leaves in its outputs.  */

void
interpreter::write_outputs (const amdgpu_insn &insn)
{
  /* An output may also be an input.  */
  std::array<amdgpu_value, 2> results;
  if (insn.opcode != amdgpu_opcode::OTHER && !insn.outputs.empty ())
    for (int i = 0; i < std::min (insn.outputs[0].count, 2); ++i)
      results[i] = result (insn, i);

  bool writes_mask = false;
  for (const amdgpu_operand &output : insn.outputs)
    {
      for (int i = 0; i < output.count; ++i)
	if (output.kind == amdgpu_operand::VECTOR)
	  clobber_vgpr (output.first + i);
	else
	  set_scalar (output.first + i, i < 2 ? results[i] : amdgpu_value ());

      results = {};
      writes_mask |= (output.kind == amdgpu_operand::SCALAR
		      && output.first >= AMDGPU_EXEC_LO);
    }

  if (writes_mask)
    note_mask_change (insn);
}

/* Forget all that RULES do not vouch for.  */

void
interpreter::keep_only (const amdgpu_frame_rules &rules)
{
  amdgpu_state before = std::exchange (m_state, {});
  m_state.saved = before.saved;
  m_state.intact = before.intact & ~rules.changed.vgprs;

  /* The rule for the return address is the program counter's.  */
  for (int reg = 0; reg < AMDGPU_NUM_SGPRS; ++reg)
    if (const amdgpu_value &value = before.scalars[reg];
	rules.holders.scalars[reg] || reg == AMDGPU_SP || reg == AMDGPU_FP
	|| (value.is_entry_value_of (reg) && !rules.changed.scalars[reg]
	    && reg != AMDGPU_RA_LO && reg != AMDGPU_RA_HI))
      m_state.scalars[reg] = value;

  for (const auto &[place, value] : before.lanes)
    if (rules.holders.vgprs[place.first])
      m_state.lanes[place] = value;
}

bool
interpreter::step (const amdgpu_insn &insn, const scalar_set &live)
{
  m_changed = false;
  switch (insn.opcode)
    {
    case amdgpu_opcode::UNKNOWN:
      if (insn.rules.has_value ())
	keep_only (*insn.rules);
      else
	m_state = {};
      return true;

    case amdgpu_opcode::WRITE_LANE:
      write_lane (insn);
      break;

    case amdgpu_opcode::COPY_LANES:
      write_outputs (insn);
      if (m_state.enabled == amdgpu_lanes::ALL
	  && insn.inputs[0].kind == amdgpu_operand::VECTOR)
	copy (m_state.lanes, insn.inputs[0].first, m_state.lanes,
	      insn.outputs[0].first);
      break;

    case amdgpu_opcode::SPILL:
      spill (insn);
      break;

    case amdgpu_opcode::RELOAD:
      reload (insn);
      break;

    case amdgpu_opcode::CALL:
      write_outputs (insn);
      call (live);
      break;

    default:
      write_outputs (insn);
      break;
    }
  return m_changed;
}

/* Make VALUE describe OTHER too.  Return true if it changed.  */

static bool
merge (amdgpu_value &value, const amdgpu_value &other)
{
  if (value == other)
    return false;

  amdgpu_value merged;
  for (int half : { 0, 1 })
    if (value.has_only_entry_lanes (half) && other.has_only_entry_lanes (half))
      merged = { amdgpu_value::SOME_LANES_LO - half };
  return !(std::exchange (value, merged) == merged);
}

/* Make VALUES describe OTHER too.  Return true if they changed.  */

static bool
merge (amdgpu_lane_values &values, const amdgpu_lane_values &other)
{
  bool changed = false;
  for (auto it = values.begin (); it != values.end ();)
    {
      auto match = other.find (it->first);
      changed |= merge (it->second, (match == other.end ()
				     ? amdgpu_value () : match->second));
      it = it->second.is_known () ? std::next (it) : values.erase (it);
    }
  return changed;
}

/* Make STATE hold on the path with OTHER too.  Return true if it changed.  */

static bool
merge (amdgpu_state &state, const amdgpu_state &other)
{
  bool changed = (state.intact & ~other.intact).any ();
  state.intact &= other.intact;
  changed |= merge (state.lanes, other.lanes);
  changed |= merge (state.spilled_lanes, other.spilled_lanes);
  for (int reg = 0; reg < AMDGPU_NUM_SCALARS; ++reg)
    changed |= merge (state.scalars[reg], other.scalars[reg]);

  for (auto it = state.saved.begin (); it != state.saved.end ();)
    {
      auto match = other.saved.find (it->first);
      bool agrees = match != other.saved.end () && match->second == it->second;
      changed |= !agrees;
      it = agrees ? std::next (it) : state.saved.erase (it);
    }

  if (state.enabled != amdgpu_lanes::ACTIVE
      && (state.enabled != other.enabled
	  || state.program_mask != other.program_mask))
    {
      state.enabled = amdgpu_lanes::ACTIVE;
      state.program_mask = AMDGPU_EXEC_LO;
      changed = true;
    }
  return changed;
}

/* A run of instructions that is entered only at its first.  */

struct basic_block
{
  gdb::array_view<const amdgpu_insn> insns;

  /* The indexes of the blocks that can follow.  */
  std::vector<size_t> successors;

  /* The scalar registers that may be read before they are written.  */
  scalar_set live;

  /* What is known at the start, if the block can be reached.  */
  std::optional<amdgpu_state> state;
};

/* Return true if INSN has a target.  */

static bool
is_branch (const amdgpu_insn &insn)
{
  return (insn.opcode == amdgpu_opcode::BRANCH
	  || insn.opcode == amdgpu_opcode::CONDITIONAL_BRANCH);
}

/* Split CODE into blocks.  A call ends its block, so the registers that are
   live after it are those of its successor.  */

static std::vector<basic_block>
find_blocks (const amdgpu_code &code)
{
  std::set<CORE_ADDR> targets;
  for (const amdgpu_insn &insn : code.insns)
    if (is_branch (insn))
      targets.insert (insn.target);

  std::vector<basic_block> blocks;
  std::map<CORE_ADDR, size_t> index_at;
  for (size_t first = 0, i = 0; i < code.insns.size (); ++i)
    {
      const amdgpu_insn &insn = code.insns[i];
      if (i + 1 == code.insns.size () || is_branch (insn)
	  || insn.opcode == amdgpu_opcode::LEAVE
	  || insn.opcode == amdgpu_opcode::CALL
	  || targets.count (code.insns[i + 1].address) != 0)
	{
	  index_at[code.insns[first].address] = blocks.size ();
	  blocks.push_back ({ { &code.insns[first], i + 1 - first } });
	  first = i + 1;
	}
    }

  for (size_t i = 0; i < blocks.size (); ++i)
    {
      const amdgpu_insn &last = blocks[i].insns[blocks[i].insns.size () - 1];
      if (i + 1 < blocks.size () && last.opcode != amdgpu_opcode::BRANCH
	  && last.opcode != amdgpu_opcode::LEAVE)
	blocks[i].successors.push_back (i + 1);

      /* A branch out of the function is a tail call.  */
      if (is_branch (last) && index_at.count (last.target) != 0)
	blocks[i].successors.push_back (index_at[last.target]);
    }
  return blocks;
}

/* Return the scalar registers that are live at the end of BLOCK, which is one
   of BLOCKS.  */

static scalar_set
live_after (const basic_block &block, const std::vector<basic_block> &blocks)
{
  scalar_set live;
  for (size_t successor : block.successors)
    live |= blocks[successor].live;
  return live;
}

/* Return the scalar registers among OPERANDS.  */

static scalar_set
scalars_in (const std::vector<amdgpu_operand> &operands)
{
  scalar_set set;
  for (const amdgpu_operand &operand : operands)
    if (operand.kind == amdgpu_operand::SCALAR)
      for (int i = 0; i < operand.count; ++i)
	set[operand.first + i] = true;
  return set;
}

/* Find the live registers of BLOCKS.  */

static void
find_live_registers (std::vector<basic_block> &blocks)
{
  std::vector<scalar_set> written (blocks.size ());
  for (size_t i = 0; i < blocks.size (); ++i)
    for (const amdgpu_insn &insn : blocks[i].insns)
      {
	blocks[i].live |= scalars_in (insn.inputs) & ~written[i];
	written[i] |= scalars_in (insn.outputs);
      }

  for (bool changed = true; changed;)
    {
      changed = false;
      for (size_t i = blocks.size (); i-- > 0;)
	{
	  scalar_set passing = live_after (blocks[i], blocks) & ~written[i];
	  changed |= (passing & ~blocks[i].live).any ();
	  blocks[i].live |= passing;
	}
    }
}

/* Find the states of BLOCKS, a function or a kernel, given the first.  */

static void
find_states (std::vector<basic_block> &blocks, bool is_kernel)
{
  for (std::set<size_t> pending { 0 }; !pending.empty ();)
    {
      QUIT;

      const basic_block &block
	= blocks[pending.extract (pending.begin ()).value ()];
      amdgpu_state state = *block.state;
      scalar_set live = live_after (block, blocks);
      for (const amdgpu_insn &insn : block.insns)
	interpreter (state, is_kernel).step (insn, live);

      for (size_t index : block.successors)
	{
	  std::optional<amdgpu_state> &next = blocks[index].state;
	  if (!next.has_value ())
	    next = state;
	  else if (!merge (*next, state))
	    continue;
	  pending.insert (index);
	}
    }
}

/* See amdgpu-prologue.h.  */

amdgpu_function::amdgpu_function (const amdgpu_code &code, bool is_kernel)
  : m_is_kernel (is_kernel)
{
  amdgpu_state entry;
  if (!is_kernel)
    {
      for (int reg = 0; reg < AMDGPU_NUM_SCALARS; ++reg)
	entry.scalars[reg] = { reg };
      entry.intact.set ();
    }

  std::vector<basic_block> blocks = find_blocks (code);
  blocks.at (0).state = entry;
  find_live_registers (blocks);
  find_states (blocks, is_kernel);

  for (const basic_block &block : blocks)
    {
      amdgpu_state state = block.state.value_or (amdgpu_state ());
      scalar_set live = live_after (block, blocks);
      m_states[block.insns[0].address] = state;
      for (const amdgpu_insn &insn : block.insns)
	{
	  if (interpreter (state, is_kernel).step (insn, live))
	    {
	      m_states[insn.address + 1] = state;
	      m_has_frame_pointer
		|= state.scalars[AMDGPU_FP].origin == AMDGPU_SP;
	    }
	  if (insn.opcode == amdgpu_opcode::CALL)
	    m_return_addresses.insert (insn.address + 4);
	}
    }
}

/* See amdgpu-prologue.h.  */

const amdgpu_state &
amdgpu_function::state_at (CORE_ADDR pc) const
{
  gdb_assert (pc >= start ());
  return std::prev (m_states.upper_bound (pc))->second;
}

/* What has been found out about the functions of a code object, by their
   addresses.  */

struct analyses
{
  std::map<CORE_ADDR, amdgpu_function> functions;
  std::map<CORE_ADDR, std::optional<CORE_ADDR>> prologue_ends;
};

static const registry<objfile>::key<analyses> analyses_key;

/* Return the ELF symbol of the AMDGPU function that contains PC, if any.  A
   label in assembly language has no size, and does not count.  */

static bound_minimal_symbol
function_symbol_at (CORE_ADDR pc)
{
  bound_minimal_symbol symbol = lookup_minimal_symbol_by_pc (pc);
  if (symbol.minsym == nullptr || !is_amdgpu_arch (symbol.objfile->arch ())
      || pc - symbol.value_address () >= symbol.minsym->size ())
    return {};
  return symbol;
}

/* See amdgpu-prologue.h.  */

const amdgpu_function *
amdgpu_find_function (CORE_ADDR pc)
{
  bound_minimal_symbol symbol = function_symbol_at (pc);
  if (symbol.minsym == nullptr)
    return nullptr;

  CORE_ADDR start = symbol.value_address ();
  auto &functions = analyses_key.try_emplace (symbol.objfile).functions;
  if (auto it = functions.find (start); it != functions.end ())
    return &it->second;

  /* A kernel has a descriptor.  */
  std::string descriptor
    = string_printf ("%s.kd", symbol.minsym->linkage_name ());
  bool is_kernel = (lookup_minimal_symbol_linkage (descriptor.c_str (),
						   symbol.objfile, true).minsym
		    != nullptr);

  amdgpu_code code = amdgpu_decode_function (symbol.objfile->arch (), start,
					     start + symbol.minsym->size ());
  return &functions.try_emplace (start, code, is_kernel).first->second;
}

/* Return the first address in [START, END) that a line table marks as the end
   of a prologue.  It is in another file's table if the function's body begins
   with an inlined call.  */

static std::optional<CORE_ADDR>
find_prologue_end (CORE_ADDR start, CORE_ADDR end)
{
  compunit_symtab *unit = find_compunit_symtab_for_pc (start);
  if (unit == nullptr)
    return {};

  std::optional<CORE_ADDR> first;
  for (symtab *file : unit->filetabs ())
    if (const linetable *table = file->linetable (); table != nullptr)
      for (int i = 0; i < table->nitems; ++i)
	if (table->item[i].prologue_end)
	  {
	    CORE_ADDR pc = table->item[i].pc (unit->objfile ());
	    if (pc >= start && pc < first.value_or (end))
	      first = pc;
	  }
  return first;
}

/* See amdgpu-prologue.h.  */

std::optional<CORE_ADDR>
amdgpu_prologue_end (CORE_ADDR pc)
{
  bound_minimal_symbol symbol = function_symbol_at (pc);
  if (symbol.minsym == nullptr)
    return {};

  CORE_ADDR start = symbol.value_address ();
  auto &ends = analyses_key.try_emplace (symbol.objfile).prologue_ends;
  if (ends.count (start) == 0)
    ends.emplace (start,
		  find_prologue_end (start, start + symbol.minsym->size ()));
  return ends[start];
}
