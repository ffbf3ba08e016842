/* Self tests of the prologue analysis for AMDGPU.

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
#include "gdbsupport/selftest.h"

#if GDB_SELF_TEST

namespace selftests::amdgpu_prologue {

/* The analysis of a function whose instructions take four bytes each.  */

struct analysis : public amdgpu_function
{
  explicit analysis (std::initializer_list<const char *> lines,
		     bool is_kernel = false)
    : amdgpu_function (assemble (lines), is_kernel)
  {}

  static amdgpu_code assemble (std::initializer_list<const char *> lines)
  {
    amdgpu_code code;
    for (const char *line : lines)
      code.append (line, 4);
    return code;
  }

  /* Return the state before the instruction number INDEX.  */
  const amdgpu_state &before (int index) const
  { return state_at (4 * index); }

  /* Return true if REG holds VALUE before the instruction number INDEX.  */
  bool holds (int index, int reg, amdgpu_value value) const
  { return before (index).scalars[reg] == value; }
};

/* The frame pointer goes to a scalar register, and the return address to the
   lanes of a VGPR that is saved first.  */

static void
test_ordinary_frame ()
{
  analysis f {
    "s_mov_b32 s26, s33",
    "s_mov_b32 s33, s32",
    "s_xor_saveexec_b64 s[16:17], -1",
    "buffer_store_dword v11, off, s[0:3], s33 offset:40",
    "s_mov_b64 exec, s[16:17]",
    "s_addk_i32 s32, 0xc00",
    "v_writelane_b32 v11, s30, 0",
    "v_writelane_b32 v11, s31, 1",
    "s_swappc_b64 s[30:31], s[4:5]",
    "v_readlane_b32 s31, v11, 1",
    "v_readlane_b32 s30, v11, 0",
    "s_addk_i32 s32, 0xf400",
    "s_mov_b32 s33, s26",
    "s_setpc_b64 s[30:31]",
  };

  SELF_CHECK (f.before (3).enabled == amdgpu_lanes::INACTIVE);
  SELF_CHECK (f.before (3).program_mask == 16);
  SELF_CHECK (f.before (5).program_mask == AMDGPU_EXEC_LO);

  const amdgpu_state &in_call = f.state_at (4 * 9 - 1);
  amdgpu_save_slot slot { { AMDGPU_SP }, 40, amdgpu_lanes::INACTIVE };
  SELF_CHECK (in_call.saved.at (11) == slot);
  SELF_CHECK (!in_call.intact[11] && in_call.intact[12]);
  SELF_CHECK (in_call.lanes.at ({ 11, 1 }).is_entry_value_of (AMDGPU_RA_HI));
  SELF_CHECK (!in_call.scalars[AMDGPU_RA_LO].is_known ());
  SELF_CHECK (f.holds (9, AMDGPU_SP, { AMDGPU_SP, 0xc00 }));
  SELF_CHECK (f.is_return_address (4 * 9) && !f.is_return_address (4 * 8));
  SELF_CHECK (f.has_frame_pointer ());

  for (int reg : { AMDGPU_RA_LO, AMDGPU_RA_HI, AMDGPU_SP, AMDGPU_FP,
		   AMDGPU_EXEC_LO, AMDGPU_EXEC_HI })
    SELF_CHECK (f.holds (13, reg, { reg }));
}

/* A copy outlasts a call only if the function counts on it.  */

static void
test_copies_across_a_call ()
{
  analysis f {
    "s_mov_b32 s16, s33",
    "s_mov_b32 s17, s33",
    "s_swappc_b64 s[30:31], s[4:5]",
    "s_mov_b32 s16, 0",
    "s_mov_b32 s33, s17",
    "s_setpc_b64 s[30:31]",
  };

  SELF_CHECK (f.holds (2, 16, { AMDGPU_FP }));
  SELF_CHECK (f.holds (3, 16, {}));
  SELF_CHECK (f.holds (3, 17, { AMDGPU_FP }));
}

/* A realigned frame in wave32, with the mnemonics of gfx12.  */

static void
test_realigned_frame ()
{
  analysis f {
    "s_add_co_i32 s33, s32, 63",
    "s_and_b32 s33, s33, 0xffffffc0",
    "s_or_saveexec_b32 s0, -1",
    "scratch_store_b32 off, v40, s33 offset:84",
    "s_mov_b32 exec_lo, s0",
    "scratch_store_b32 off, v41, s33",
    "scratch_store_b32 off, v31, s33 offset:4",
    "s_setpc_b64 s[30:31]",
  };

  amdgpu_value base { AMDGPU_SP, 63, 0xffffffc0 };
  amdgpu_save_slot all { base, 84, amdgpu_lanes::ALL };
  amdgpu_save_slot active { base, 0, amdgpu_lanes::ACTIVE };
  SELF_CHECK (f.holds (7, AMDGPU_FP, base));
  SELF_CHECK (f.before (7).saved.at (40) == all);
  SELF_CHECK (f.before (7).saved.at (41) == active);
  SELF_CHECK (f.before (7).saved.count (31) == 0);
}

/* Where paths join, only what holds on all of them is known.  */

static void
test_branches ()
{
  analysis f {
    "s_mov_b32 s40, s30",
    "s_and_saveexec_b64 s[4:5], vcc",
    "s_cbranch_execz 3",
    "v_mov_b32_e32 v40, 0",
    "s_add_i32 s40, s40, 4",
    "s_cbranch_scc1 65533",
    "s_or_b64 exec, exec, s[4:5]",
    "s_setpc_b64 s[30:31]",
    "s_nop 0",
  };

  SELF_CHECK (f.holds (2, 40, { AMDGPU_RA_LO }));
  SELF_CHECK (f.holds (3, 40, {}));
  SELF_CHECK (!f.before (3).intact[40]);
  SELF_CHECK (f.holds (6, AMDGPU_EXEC_LO, { amdgpu_value::SOME_LANES_LO }));
  SELF_CHECK (f.holds (7, AMDGPU_EXEC_HI, { AMDGPU_EXEC_HI }));

  /* Nothing is known of code that cannot be reached.  */
  SELF_CHECK (f.holds (8, AMDGPU_SP, {}));
}

/* The lanes that wait for an "else" are followed into a VGPR, and with that
   into memory and back.  */

static void
test_waiting_lanes ()
{
  analysis f {
    "s_mov_b32 s1, exec_lo",
    "s_and_b32 s0, s1, vcc_lo",
    "s_xor_b32 s1, s0, s1",
    "s_xor_b32 s2, s0, vcc_lo",
    "v_writelane_b32 v9, s1, 14",
    "s_or_saveexec_b32 s20, -1",
    "scratch_store_b32 off, v9, s33 offset:8",
    "s_mov_b32 exec_lo, s20",
    "s_swappc_b64 s[30:31], s[4:5]",
    "s_or_saveexec_b32 s20, -1",
    "scratch_load_b32 v10, off, s33 offset:8",
    "s_mov_b32 exec_lo, s20",
    "scratch_store_b64 off, v[0:1], s33 offset:4",
    "s_setpc_b64 s[30:31]",
  };

  SELF_CHECK (f.holds (4, 1, { amdgpu_value::SOME_LANES_LO }));
  SELF_CHECK (f.holds (4, 2, {}));
  SELF_CHECK (f.before (9).lanes.empty ());
  SELF_CHECK (f.before (9).spilled_lanes.count ({ 8, 14 }) == 1);
  SELF_CHECK (f.before (11).lanes.at ({ 10, 14 }).has_only_entry_lanes (0));
  SELF_CHECK (f.before (13).spilled_lanes.empty ());
}

/* A VGPR may be spilled to an accumulation register.  */

static void
test_accumulators ()
{
  analysis f {
    "v_writelane_b32 v28, s30, 2",
    "v_accvgpr_write_b32 a2, v28",
    "s_or_saveexec_b64 s[26:27], -1",
    "v_accvgpr_write_b32 a3, v28",
    "v_accvgpr_read_b32 v29, a3",
    "s_setpc_b64 s[30:31]",
  };

  SELF_CHECK (f.before (5).lanes.count ({ AMDGPU_FIRST_AGPR + 2, 2 }) == 0);
  SELF_CHECK (f.before (5).lanes.at ({ 29, 2 }).is_entry_value_of (30));
  SELF_CHECK (!f.before (5).intact[AMDGPU_FIRST_AGPR + 3]);
  SELF_CHECK (f.before (5).intact[3]);
}

/* A branch may go through a register.  */

static void
test_far_branch ()
{
  analysis f {
    "s_getpc_b64 s[6:7]",
    "s_add_u32 s6, s6, 16",
    "s_addc_u32 s7, s7, 0",
    "s_setpc_b64 s[6:7]",
    "s_nop 0",
    "s_setpc_b64 s[30:31]",
  };

  SELF_CHECK (f.holds (4, AMDGPU_SP, {}));
  SELF_CHECK (f.holds (5, AMDGPU_SP, { AMDGPU_SP }));
}

/* Some instructions write more than their first operand, and some less.  */

static void
test_outputs ()
{
  analysis f {
    "v_add_co_u32_e64 v0, s[4:5], v0, s30",
    "v_mad_u64_u32 v[1:2], s6, v3, v4, 0",
    "v_dual_mov_b32 v5, v6 :: v_dual_mov_b32 v7, s31",
    "flat_store_dword v[8:9], v10",
    "s_cmp_lg_u32 s33, -1",
    "v_cmpx_eq_u32_e32 0, v0",
    "s_setpc_b64 s[30:31]",
  };

  for (int reg : { 4, 5, 6, int (AMDGPU_EXEC_LO) })
    SELF_CHECK (f.holds (6, reg, {}));
  for (int reg : { 7, 30, 31, 33 })
    SELF_CHECK (f.holds (6, reg, { reg }));
  for (int vgpr = 0; vgpr <= 10; ++vgpr)
    SELF_CHECK (f.before (6).intact[vgpr]
		== (vgpr > 2 && vgpr != 5 && vgpr != 7));
}

/* Nothing is known after an instruction that is not.  */

static void
test_unknown_instructions ()
{
  for (const char *unknown : { "", "t_future s0", "s_movreld_b32 s4, s5",
			       "s_mov_b32", "v_writelane_b32 v1" })
    {
      analysis f { "s_nop 0", unknown, "s_setpc_b64 s[30:31]" };
      SELF_CHECK (f.holds (1, AMDGPU_SP, { AMDGPU_SP }));
      SELF_CHECK (f.holds (2, AMDGPU_SP, {}));
      SELF_CHECK (f.before (2).intact.none ());
    }
}

/* Call frame information carries what it names past such an instruction.  */

static void
test_frame_rules ()
{
  amdgpu_code code = analysis::assemble ({
    "s_mov_b32 s10, s33",
    "s_mov_b32 s11, s33",
    "v_writelane_b32 v4, s30, 1",
    "s_movreld_b32 s4, s5",
    "s_setpc_b64 s[30:31]",
  });
  amdgpu_frame_rules &rules = code.insns[3].rules.emplace ();
  rules.changed.scalars[4] = rules.changed.vgprs[7] = true;
  rules.holders.scalars[10] = rules.holders.vgprs[4] = true;

  amdgpu_function f (code, false);
  const amdgpu_state &after = f.state_at (4 * 4);
  for (int reg : { 5, 10, int (AMDGPU_SP) })
    SELF_CHECK (after.scalars[reg].is_known ());
  for (int reg : { 4, 11, int (AMDGPU_RA_LO) })
    SELF_CHECK (!after.scalars[reg].is_known ());
  SELF_CHECK (after.lanes.at ({ 4, 1 }).is_entry_value_of (AMDGPU_RA_LO));
  SELF_CHECK (after.intact[6] && !after.intact[7]);
}

/* A kernel sets its stack registers to constants.  */

static void
test_kernel ()
{
  analysis f ({ "s_movk_i32 s32, 0x1000", "s_mov_b32 s33, 0", "s_endpgm" },
	      true);

  SELF_CHECK (f.holds (1, AMDGPU_FP, {}));
  SELF_CHECK (f.holds (2, AMDGPU_FP, { amdgpu_value::ZERO }));
  SELF_CHECK (f.holds (2, AMDGPU_SP, { amdgpu_value::ZERO, 0x1000 }));
}

} /* namespace selftests::amdgpu_prologue */

#endif /* GDB_SELF_TEST */

INIT_GDB_FILE (amdgpu_prologue_selftests)
{
#if GDB_SELF_TEST
  using namespace selftests::amdgpu_prologue;
  auto add = [] (const char *name, void (*test) ())
    {
      selftests::register_test (std::string ("amdgpu-prologue-") + name, test);
    };

  add ("ordinary-frame", test_ordinary_frame);
  add ("copies-across-a-call", test_copies_across_a_call);
  add ("realigned-frame", test_realigned_frame);
  add ("branches", test_branches);
  add ("waiting-lanes", test_waiting_lanes);
  add ("accumulators", test_accumulators);
  add ("far-branch", test_far_branch);
  add ("outputs", test_outputs);
  add ("unknown-instructions", test_unknown_instructions);
  add ("frame-rules", test_frame_rules);
  add ("kernel", test_kernel);
#endif
}
