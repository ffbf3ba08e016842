/* The frames of an AMDGPU wave.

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

#include "amdgpu-frame.h"

#include "amdgpu-memory.h"
#include "amdgpu-prologue.h"
#include "amdgpu-tdep.h"
#include "amdgpu-wave.h"
#include "extract-store-integer.h"
#include "frame-unwind.h"
#include "inferior.h"
#include "regcache.h"
#include "value.h"

/* See amdgpu-frame.h.  */

std::optional<uint32_t>
amdgpu_register_word (const frame_info_ptr &frame, int regnum, int index)
{
  value_ref_ptr reg = release_value (get_frame_register_value (frame, regnum));
  gdb::array_view<const gdb_byte> bytes = reg->contents_for_printing ();
  if (4 * index + 4 > bytes.size ()
      || reg->bits_any_optimized_out (32 * index, 32)
      || !reg->bytes_available (4 * index, 4))
    return {};
  return extract_unsigned_integer (bytes.slice (4 * index, 4),
				   BFD_ENDIAN_LITTLE);
}

/* A frame, seen through the analysis of its function.  */

class analyzed_frame
{
public:
  explicit analyzed_frame (const frame_info_ptr &frame);

  /* The analysis, or nullptr if there is none.  */
  const amdgpu_function *function () const
  { return m_function; }

  /* Return what the scalar register REG held on entry.  */
  std::optional<uint32_t> entry_value (int reg) const;

  /* Return the lanes that were active on entry.  */
  std::optional<lane_mask> entry_lanes () const;

  /* Return as many of those lanes as can be found.  */
  lane_mask known_entry_lanes () const;

  /* Return where the function will return to.  */
  std::optional<CORE_ADDR> return_address () const;

  /* Return the offset in private memory that POINTER stands for.  */
  std::optional<uint32_t> stack_offset (const amdgpu_value &pointer) const;

  /* Return the caller's value of the register REGNUM.  */
  value *unwind_register (int regnum) const;

  const amdgpu_state &state () const
  { return *m_state; }

private:
  std::optional<uint32_t> read_scalar (int reg) const;
  void visit_copies
    (gdb::function_view<bool (const amdgpu_value &)> is_wanted,
     gdb::function_view<bool (const amdgpu_value &, uint32_t)> visit) const;
  value *unwind_vgpr (int regnum, int vgpr) const;

  frame_info_ptr m_frame;
  gdbarch *m_arch;
  const amdgpu_wave &m_wave;
  const amdgpu_function *m_function;
  const amdgpu_state *m_state;
};

analyzed_frame::analyzed_frame (const frame_info_ptr &frame)
  : m_frame (frame),
    m_arch (get_frame_arch (frame)),
    m_wave (amdgpu_wave::current ())
{
  static const amdgpu_state nothing_known;
  CORE_ADDR pc = get_frame_address_in_block (frame);
  m_function = amdgpu_find_function (pc);
  m_state = m_function == nullptr ? &nothing_known : &m_function->state_at (pc);
}

/* Return what the scalar register REG holds in the frame.  */

std::optional<uint32_t>
analyzed_frame::read_scalar (int reg) const
{
  return amdgpu_register_word (m_frame, m_wave.scalar_regnum (m_arch, reg),
			       reg == AMDGPU_EXEC_HI ? 1 : 0);
}

/* Call VISIT with each value that IS_WANTED and that can be read in the frame,
   and with what it is now, until VISIT returns true.  */

void
analyzed_frame::visit_copies
  (gdb::function_view<bool (const amdgpu_value &)> is_wanted,
   gdb::function_view<bool (const amdgpu_value &, uint32_t)> visit) const
{
  for (const auto &[place, held] : m_state->lanes)
    if (is_wanted (held))
      if (auto word = amdgpu_register_word
	    (m_frame, m_wave.vgpr_regnum (m_arch, place.first), place.second);
	  word.has_value () && visit (held, *word))
	return;

  for (int reg = 0; reg < AMDGPU_NUM_SGPRS; ++reg)
    if (const amdgpu_value &held = m_state->scalars[reg]; is_wanted (held))
      if (auto word = read_scalar (reg);
	  word.has_value () && visit (held, *word))
	return;

  /* The stack pointer is needed to find these.  */
  for (const auto &[place, held] : m_state->spilled_lanes)
    if (held.origin != AMDGPU_SP && is_wanted (held))
      if (auto base = stack_offset (m_state->scalars[AMDGPU_FP]))
	{
	  gdb::byte_vector row = amdgpu_read_private_row (*base + place.first);
	  size_t at = 4 * place.second;
	  if (at < row.size ()
	      && visit (held, extract_unsigned_integer (&row[at], 4,
							BFD_ENDIAN_LITTLE)))
	    return;
	}
}

std::optional<uint32_t>
analyzed_frame::entry_value (int reg) const
{
  auto tells = [reg] (const amdgpu_value &held)
    { return held.origin == reg && held.mask == ~0u; };

  if (const amdgpu_value &held = m_state->scalars[reg]; tells (held))
    if (auto word = read_scalar (reg); word.has_value ())
      return *word - held.offset;

  std::optional<uint32_t> result;
  visit_copies (tells, [&] (const amdgpu_value &held, uint32_t word)
    {
      result = word - held.offset;
      return true;
    });
  return result;
}

lane_mask
analyzed_frame::known_entry_lanes () const
{
  lane_mask lanes = amdgpu_active_lanes (m_frame);
  for (int half = 0; half < m_wave.lane_count () / 32; ++half)
    {
      auto is_mask = [&] (const amdgpu_value &held)
	{ return held.has_only_entry_lanes (half); };
      auto add_lanes = [&] (const amdgpu_value &, uint32_t word)
	{
	  lanes |= lane_mask (word) << 32 * half;
	  return false;
	};

      if (lanes != m_wave.used_lanes ())
	visit_copies (is_mask, add_lanes);
    }
  return lanes;
}

std::optional<lane_mask>
analyzed_frame::entry_lanes () const
{
  std::optional<uint32_t> low = entry_value (AMDGPU_EXEC_LO);
  std::optional<uint32_t> high
    = m_wave.lane_count () == 32 ? 0 : entry_value (AMDGPU_EXEC_HI);
  if (low.has_value () && high.has_value ())
    return *low | lane_mask (*high) << 32;

  if (known_entry_lanes () == m_wave.used_lanes ())
    return m_wave.used_lanes ();
  return {};
}

std::optional<CORE_ADDR>
analyzed_frame::return_address () const
{
  std::optional<uint32_t> low = entry_value (AMDGPU_RA_LO);
  std::optional<uint32_t> high = entry_value (AMDGPU_RA_HI);
  if (!low.has_value () || !high.has_value ())
    return {};

  /* The program may have overwritten its stack.  */
  CORE_ADDR address = *low | CORE_ADDR (*high) << 32;
  const amdgpu_function *caller = amdgpu_find_function (address - 1);
  if (caller == nullptr || !caller->is_return_address (address))
    return {};
  return address;
}

std::optional<uint32_t>
analyzed_frame::stack_offset (const amdgpu_value &pointer) const
{
  std::optional<uint32_t> origin;
  if (pointer.origin == AMDGPU_SP)
    origin = entry_value (AMDGPU_SP);
  else if (pointer.origin == amdgpu_value::ZERO)
    origin = 0;

  if (!origin.has_value ())
    return {};
  return m_wave.stack_offset ((*origin + pointer.offset) & pointer.mask);
}

/* Return the caller's value of VGPR, whose number in GDB is REGNUM.  Each of
   its lanes is in the save slot, or still in the register, or lost.  */

value *
analyzed_frame::unwind_vgpr (int regnum, int vgpr) const
{
  if (m_state->intact[vgpr])
    return frame_unwind_got_register (m_frame, regnum, regnum);

  auto it = m_state->saved.find (vgpr);
  std::optional<uint32_t> base;
  if (it != m_state->saved.end ())
    base = stack_offset (it->second.base);
  if (!base.has_value ())
    return frame_unwind_got_optimized (m_frame, regnum);

  const amdgpu_save_slot &slot = it->second;
  value *result = frame_unwind_got_bytes
    (m_frame, regnum, amdgpu_read_private_row (*base + slot.offset));
  if (slot.lanes == amdgpu_lanes::ALL)
    return result;

  std::optional<lane_mask> entered = entry_lanes ();
  lane_mask was_active = entered.has_value () ? *entered : known_entry_lanes ();
  lane_mask was_inactive = ~entered.value_or (m_wave.used_lanes ());
  bool saved_active = slot.lanes == amdgpu_lanes::ACTIVE;
  for (int lane = 0; lane < m_wave.lane_count (); ++lane)
    {
      if (has_lane (saved_active ? was_active : was_inactive, lane))
	continue;

      /* A function that saves only its active lanes leaves the others alone.
	 Where it is unclear which a lane was, the two places may agree.  */
      auto word = result->contents_raw ().slice (4 * lane, 4);
      std::optional<uint32_t> now;
      if (saved_active)
	now = amdgpu_register_word (m_frame, regnum, lane);

      if (now.has_value () && has_lane (was_inactive, lane))
	store_unsigned_integer (word, BFD_ENDIAN_LITTLE, *now);
      else if (now != extract_unsigned_integer (word, BFD_ENDIAN_LITTLE))
	result->mark_bytes_optimized_out (4 * lane, 4);
    }
  return result;
}

/* If REGNUM is named FILE and a number, as "s4" is, return the number.  */

static std::optional<int>
index_in_file (gdbarch *arch, int regnum, char file)
{
  const char *name
    = get_amdgpu_gdbarch_tdep (arch)->register_names[regnum].c_str ();
  if (name[0] != file || !c_isdigit (name[1]))
    return {};
  return atoi (name + 1);
}

/* If REGNUM is a vector register, return its number in the analysis.  */

static std::optional<int>
vgpr_index (gdbarch *arch, int regnum)
{
  if (auto agpr = index_in_file (arch, regnum, 'a'); agpr.has_value ())
    return AMDGPU_FIRST_AGPR + *agpr;
  return index_in_file (arch, regnum, 'v');
}

value *
analyzed_frame::unwind_register (int regnum) const
{
  if (auto vgpr = vgpr_index (m_arch, regnum); vgpr.has_value ())
    return unwind_vgpr (regnum, *vgpr);

  std::optional<ULONGEST> result;
  if (regnum == gdbarch_pc_regnum (m_arch))
    result = return_address ();
  else if (regnum == m_wave.scalar_regnum (m_arch, AMDGPU_EXEC_LO))
    result = entry_lanes ();
  else if (auto sgpr = index_in_file (m_arch, regnum, 's'); sgpr.has_value ())
    {
      if (m_state->scalars[*sgpr].is_entry_value_of (*sgpr))
	return frame_unwind_got_register (m_frame, regnum, regnum);
      result = entry_value (*sgpr);
    }
  else
    {
      /* The rest describe the wave as a whole.  */
      return frame_unwind_got_register (m_frame, regnum, regnum);
    }

  return (result.has_value ()
	  ? frame_unwind_got_constant (m_frame, regnum, *result)
	  : frame_unwind_got_optimized (m_frame, regnum));
}

/* The unwinder for functions that have been analyzed.  */

class amdgpu_prologue_unwinder : public frame_unwind
{
public:
  amdgpu_prologue_unwinder ()
    : frame_unwind ("amdgpu prologue", NORMAL_FRAME, FRAME_UNWIND_ARCH, nullptr)
  {}

  int sniff (const frame_info_ptr &frame, void **) const override
  {
    return (ptid_is_gpu (inferior_ptid)
	    && analyzed_frame (frame).function () != nullptr);
  }

  unwind_stop_reason stop_reason (const frame_info_ptr &frame,
				  void **) const override
  {
    analyzed_frame analyzed (frame);
    if (analyzed.function ()->is_kernel ())
      return UNWIND_OUTERMOST;
    if (!analyzed.entry_value (AMDGPU_SP).has_value ()
	|| !analyzed.return_address ().has_value ())
      return UNWIND_NO_SAVED_PC;
    return UNWIND_NO_REASON;
  }

  void this_id (const frame_info_ptr &frame, void **,
		frame_id *id) const override
  {
    analyzed_frame analyzed (frame);
    const amdgpu_function &function = *analyzed.function ();
    std::optional<uint32_t> sp
      = function.is_kernel () ? 0 : analyzed.entry_value (AMDGPU_SP);
    *id = (sp.has_value () ? frame_id_build (*sp, function.start ())
	   : frame_id_build_unavailable_stack (function.start ()));
  }

  value *prev_register (const frame_info_ptr &frame, void **,
			int regnum) const override
  {
    return analyzed_frame (frame).unwind_register (regnum);
  }
};

/* See amdgpu-frame.h.  */

lane_mask
amdgpu_active_lanes ()
{
  const amdgpu_wave &wave = amdgpu_wave::current ();
  regcache *regs = get_thread_regcache (inferior_thread ());
  auto read = [&] (int reg)
    {
      int regnum = wave.scalar_regnum (regs->arch (), reg);
      return regcache_raw_get_unsigned (regs, regnum);
    };

  /* To save a whole VGPR, a function briefly enables other lanes.  */
  CORE_ADDR pc = regcache_read_pc (regs);
  const amdgpu_function *function = amdgpu_find_function (pc);
  int reg = (function == nullptr
	     ? AMDGPU_EXEC_LO : function->state_at (pc).program_mask);

  lane_mask mask = read (reg);
  if (reg != AMDGPU_EXEC_LO && wave.lane_count () == 64)
    mask |= read (reg + 1) << 32;
  return mask & wave.used_lanes ();
}

/* See amdgpu-frame.h.  */

lane_mask
amdgpu_active_lanes (const frame_info_ptr &frame)
{
  frame_info_ptr callee = get_next_frame (frame);
  while (callee != nullptr && get_frame_type (callee) == INLINE_FRAME)
    callee = get_next_frame (callee);
  if (callee == nullptr)
    return amdgpu_active_lanes ();
  return analyzed_frame (callee).known_entry_lanes ();
}

/* See amdgpu-frame.h.  */

std::optional<uint32_t>
amdgpu_stack_offset (const frame_info_ptr &frame, int reg)
{
  analyzed_frame analyzed (frame);
  return analyzed.stack_offset (analyzed.state ().scalars[reg]);
}

/* See amdgpu-frame.h.  */

void
amdgpu_return_to (const frame_info_ptr &caller)
{
  const amdgpu_wave &wave = amdgpu_wave::current ();
  regcache *regs = get_thread_regcache (inferior_thread ());
  gdbarch *arch = regs->arch ();
  int exec = wave.scalar_regnum (arch, AMDGPU_EXEC_LO);

  /* Work out all registers before the first is changed.  */
  std::map<int, gdb::byte_vector> changes;
  for (int regnum = 0; regnum < gdbarch_num_regs (arch); ++regnum)
    {
      std::optional<int> sgpr = index_in_file (arch, regnum, 's');
      std::optional<int> vgpr = vgpr_index (arch, regnum);
      bool is_control = regnum == exec || regnum == gdbarch_pc_regnum (arch);
      if ((!is_control && !sgpr.has_value () && !vgpr.has_value ())
	  || *gdbarch_register_name (arch, regnum) == '\0')
	continue;

      gdb::byte_vector bytes (register_size (arch, regnum));
      if (regs->cooked_read (regnum, bytes) != REG_VALID)
	continue;

      value_ref_ptr old
	= release_value (get_frame_register_value (caller, regnum));
      const gdb_byte *old_bytes = old->contents_for_printing ().data ();
      if (old->entirely_optimized_out ()
	  && (is_control || sgpr == AMDGPU_SP || sgpr == AMDGPU_FP
	      || amdgpu_is_preserved_vgpr (vgpr.value_or (0))))
	error (_("Cannot return from here: the caller's $%s is not known.  "
		 "Use \"finish\" instead."),
	       gdbarch_register_name (arch, regnum));

      for (size_t at = 0; at < bytes.size (); at += 4)
	if (!old->bits_any_optimized_out (8 * at, 32))
	  memcpy (&bytes[at], old_bytes + at, 4);
      changes[regnum] = std::move (bytes);
    }

  for (const auto &[regnum, bytes] : changes)
    regs->cooked_write (regnum, bytes);
}

/* Implement gdbarch_skip_prologue.  */

static CORE_ADDR
amdgpu_skip_to_prologue_end (gdbarch *, CORE_ADDR pc)
{
  return std::max (pc, amdgpu_prologue_end (pc).value_or (pc));
}

/* Implement gdbarch_stack_frame_destroyed_p.  */

static bool
amdgpu_stack_frame_destroyed_p (gdbarch *, CORE_ADDR pc)
{
  const amdgpu_function *function = amdgpu_find_function (pc);
  return (function != nullptr && function->has_frame_pointer ()
	  && function->state_at (pc).scalars[AMDGPU_FP].origin != AMDGPU_SP);
}

/* See amdgpu-frame.h.  */

void
amdgpu_init_frames (gdbarch *arch)
{
  static const amdgpu_prologue_unwinder unwinder;
  frame_unwind_prepend_unwinder (arch, &unwinder);
  set_gdbarch_skip_prologue (arch, amdgpu_skip_to_prologue_end);
  set_gdbarch_stack_frame_destroyed_p (arch, amdgpu_stack_frame_destroyed_p);
}
