// What gfx942, gfx11 and gfx12 changed.
#include "isa/state_registers.h"
#include "tests/isa_machine.h"

using namespace isa;
using namespace testing;

namespace generations {

const doctest::skip needs_llvm_19(llvm_version() < 19);

constexpr u32 quiet_nan = 0x7fc00000;
constexpr u32 signalling_nan = 0x7f800001;

// Code whose result is in s[8:9], though it does not begin with a scalar instruction.
std::string scalar_result(const std::string& code) { return "s_nop 0\n" + code; }

std::string after_store(const std::string& code) {
  return "v_mov_b32 v10, 0x10000\nglobal_store_b64 v[10:11], v[2:3], off\n" + code;
}

TEST_CASE("gfx942 has 64-bit moves, and new cache policy bits") {
  check_examples(
      "gfx942",
      {{"v_mov_b64 v[8:9], s[2:3]", {-2L}, -2L},
       {"v_lshl_add_u64 v[8:9], v[2:3], 2, v[4:5]", {1L << 31, 1L}, 0x200000001},
       {"v_mov_b32 v10, 0x10000\nglobal_atomic_add v8, v[10:11], v2, off sc0 sc1\nbuffer_inv sc1",
        {2},
        126},
       {"v_mov_b32 v10, 0x10000\nglobal_atomic_add_f32 v[10:11], v2, off\nglobal_load_dword v8, "
        "v[10:11], off nt",
        {1},
        64},
       {"ds_pk_add_f16 v10, v2\nds_read_b32 v8, v10", {0x40003c00}, 0x58005400},
       {"s_mov_b32 s8, 5\ns_getreg_b32 s8, hwreg(HW_REG_XCC_ID)", {}, 0}});
}

TEST_CASE("gfx942 keeps the debugging flag out of ttmp11") {
  Machine machine("gfx942");
  machine.processor.settings.debugging = true;
  machine.wave.ttmp(11) = 1U << 23 | 5;
  machine.run("s_trap 1");
  CHECK_EQ(machine.wave.ttmp(13), 1U << 23);
  machine.processor.settings.debugging = false;
  machine.run("s_trap 1");
  CHECK_EQ(machine.wave.ttmp(11), 1U << 23 | 5);
}

TEST_CASE("newer chips flag a single step") {
  for (const auto& [chip, flag] :
       {std::pair{"gfx90a", 0U}, {"gfx942", 1U << 25}, {"gfx1100", 1U << 20}}) {
    Machine machine(chip);
    machine.wave.mode |= mode::debug;
    machine.run("s_nop 0");
    CHECK(machine.wave.halted());
    CHECK_EQ(machine.wave.trapsts, flag);
  }
}

TEST_CASE("gfx11 renames and adds ALU instructions") {
  check_examples("gfx1100",
                 {{"s_and_not1_b32 s8, s2, s4", {7, 1}, 6},
                  {"s_and_not0_saveexec_b64 s[0:1], s[2:3]\ns_mov_b64 s[8:9], exec", {1L}, -2L},
                  {"s_clz_i32_u64 s8, s[2:3]", {1L << 40}, 23},
                  {"s_cls_i32 s8, s2", {-2}, 31},
                  {"s_pack_hl_b32_b16 s8, s2, s4", {0x10002, 0x30004}, 0x40001},
                  {"s_mov_b32 m0, 3\ns_mov_b32 null, 9\ns_delay_alu "
                   "instid0(SALU_CYCLE_1)\ns_add_u32 s8, m0, null",
                   {},
                   3},
                  {"v_ctz_i32_b32 v8, v2", {8}, 3},
                  {"v_minmax_i32 v8, v2, v4, v6", {5, 9, -1}, 5},
                  {"v_maxmin_f32 v8, v2, v4, v6", {5.0F, 9.0F, 7.0F}, 7.0F},
                  {"v_mov_b32 v8, -1\nv_and_b16 v8, v2, v4", {0x30006, 0x50003}, 0xffff0002},
                  {"v_cvt_i32_i16 v8, v2", {0x1fffe}, -2},
                  {"v_cvt_pk_i16_f32 v8, v2, v4", {-1.5F, 1e9F}, 0x7fffffff},
                  {"v_dot4_i32_iu8 v8, v2, v4, 1 neg_lo:[1,0,0]", {0xff, 0xff}, -254},
                  {"v_permlane64_b32 v8, v0", {}, 31}});
}

TEST_CASE("gfx11 renames memory instructions, and swaps the operands of ds_cmpstore") {
  check_examples(
      "gfx1100",
      {{after_store("global_load_d16_hi_i8 v8, v[10:11], off"), {0x80}, 0xff800000},
       {after_store("global_atomic_min_i32 v[10:11], v4, off\nglobal_load_b32 v8, v[10:11], off"),
        {3, -4},
        -4},
       {scalar_result(after_store("s_mov_b32 s0, 0x10000\ns_load_b64 s[8:9], s[0:1], null")),
        {-3L},
        -3L},
       {"ds_store_2addr_stride64_b32 v10, v2, v4 offset1:1\nds_load_2addr_b32 v[8:9], v10 "
        "offset0:64",
        {1, 2},
        0x100000002},
       {"ds_store_b32 v10, v2\nds_cmpstore_b32 v10, v4, v2\nds_load_b32 v8, v10", {3, 8}, 8},
       {"ds_storexchg_rtn_b32 v8, v10, v0", {}, 62}});
}

TEST_CASE("both halves of a dual instruction read before either writes") {
  Machine machine("gfx1100", 32);
  machine.run(R"(
    v_mov_b32 v1, 7
    v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0
    s_mov_b32 vcc_lo, 2
    v_mov_b32 v3, 1.0
    v_dual_cndmask_b32 v2, 9, v1 :: v_dual_fmac_f32 v3, 2.0, v3)");
  CHECK_EQ(machine.v(0, 5), 7);
  CHECK_EQ(machine.v(1, 5), 5);
  CHECK_EQ(machine.v(2, 0), 9);
  CHECK_EQ(machine.v(2, 1), 1);
  CHECK_EQ(machine.v(3, 0), to_bits(3.0F));
}

TEST_CASE("gfx11 returns the doorbell in a register") {
  Machine machine("gfx1100", 32);
  machine.run(
      "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)\ns_sendmsg sendmsg(MSG_DEALLOC_VGPRS)");
  CHECK_EQ(machine.wave.sgprs[0], Machine::doorbell_number);
  CHECK(machine.wave.ended);
  CHECK_THROWS_WITH(Machine().run("s_sendmsg 3"), doctest::Contains("its message is unknown"));
}

TEST_CASE("an operand may be half of a register" * needs_llvm_19) {
  check_examples("gfx1100",
                 {{"v_mov_b32 v8, 7\nv_mov_b16 v8.h, v2.l", {0x10002}, 0x20007},
                  {"v_add_f16 v8.l, v2.h, -v2.l", {0x42003c00}, 0x4000},
                  {"v_mov_b32 v8, v2\nv_fmac_f16 v8.h, v2.l, v2.l", {0x42003c00}, 0x44003c00},
                  {"v_mov_b32 v8, v2\nv_fmac_f16_e64 v8.h, v2.l, -v2.l", {0x42003c00}, 0x40003c00},
                  {"v_cndmask_b16 v8.h, v2.l, v2.h, s[4:5]", {0x10002, -1L}, 0x10000},
                  {"v_cvt_f32_f16 v8, v2.h", {0x42003c00}, 3.0F},
                  {"v_mov_b32 v8, v2\nv_swap_b16 v8.l, v8.h", {0x10002}, 0x20001}});
}

TEST_CASE("the scalar unit computes with floats, whatever exec holds" * needs_llvm_19) {
  check_examples("gfx1151", {{"s_mov_b64 exec, 0\ns_add_f32 s8, s2, 0.5", {1.0F}, 1.5F},
                             {"s_mov_b32 s8, 1.0\ns_fmac_f32 s8, s2, s4", {2.0F, 3.0F}, 7.0F},
                             {"s_fmamk_f32 s8, s2, 0x41200000, s4", {2.0F, 1.0F}, 21.0F},
                             {"s_mov_b32 s8, -1\ns_mul_f16 s8, s2, 2.0", {0x42003c00}, 0x4000},
                             {"s_cvt_hi_f32_f16 s8, s2", {0x42003c00}, 3.0F},
                             {"s_cvt_f32_i32 s8, s2", {-3}, -3.0F},
                             {"s_cmp_nlt_f32 s2, s2\ns_cselect_b32 s8, 1, 0", {quiet_nan}, 1},
                             {"s_cmp_lt_f32 s2, s4\ns_cselect_b32 s8, 1, 0", {-1.0F, -2.0F}, 0}});
}

TEST_CASE("gfx12 renames and adds instructions" * needs_llvm_19) {
  check_examples(
      "gfx1201",
      {{"s_add_co_u32 s8, s2, s4\ns_add_co_ci_u32 s9, s3, s5", {0x1ffffffffL, 1L}, 0x200000000},
       {"s_cmp_eq_u32 0, 0\ns_add_nc_u64 s[0:1], s[2:3], 1\ns_cselect_b64 s[8:9], s[0:1], 0",
        {0xffffffffL},
        1L << 32},
       {"s_mul_u64 s[8:9], s[2:3], s[4:5]", {-3L, 1L << 33}, -(3L << 33)},
       {scalar_result("v_s_rcp_f32 s8, s2"), {4.0F}, 0.25F},
       {scalar_result(after_store("s_mov_b32 s0, 0x10000\ns_load_i8 s8, s[0:1], 1")),
        {0x8001},
        -128},
       {"v_max_num_f32 v8, v2, v4", {signalling_nan, 1.0F}, 1.0F},
       {"v_maximum_f32 v8, v2, v4", {quiet_nan, 1.0F}, quiet_nan},
       {"v_add_f32 v8, v2, v2 clamp", {quiet_nan}, 0},
       {"v_mad_co_u64_u32 v[8:9], null, v2, v2, 1", {1 << 16}, 0x100000001},
       {"v_permlanex16_var_b32 v8, v0, v2", {3}, 35},
       {"ds_bpermute_b32 v8, v10, v0 offset:8", {}, 2},
       {after_store(
            "global_atomic_add_u32 v8, v[10:11], v4, off th:TH_ATOMIC_RETURN scope:SCOPE_SYS"),
        {1, 2},
        127}});
}

TEST_CASE("a split barrier lets a wave work until it waits" * needs_llvm_19) {
  Machine machine("gfx1201", 32);
  machine.load(
      "s_barrier_signal -1\ns_sleep 1\ns_barrier_wait -1\ns_barrier_signal -1\ns_barrier_wait -1");
  machine.resume();
  CHECK(machine.wave.at_barrier());
  CHECK(machine.wave.can_run());
  machine.wave.leave_barrier();
  CHECK_EQ(machine.resume(), 3);
  CHECK(!machine.wave.can_run());
  machine.wave.leave_barrier();
  machine.resume();
  CHECK(machine.wave.ended);
}

TEST_CASE("gfx12 shows a trap in its own registers" * needs_llvm_19) {
  Machine machine("gfx1201", 32);
  machine.place(Machine::handler, assemble("gfx1201", R"(
    s_getreg_b32 s0, hwreg(HW_REG_EXCP_FLAG_USER)
    s_bitset1_b32 ttmp12, 14
    s_setreg_b32 hwreg(HW_REG_STATE_PRIV), ttmp12
    s_rfe_b64 ttmp[0:1])"));
  machine.run("s_cmp_eq_u32 0, 0\ns_trap 3");
  CHECK_EQ(machine.wave.ttmp(1), 3U << 28);
  CHECK_EQ(machine.wave.ttmp(12), 1U << 9 | 1U << 14);
  CHECK(machine.wave.halted());
  machine.run("s_setreg_imm32_b32 hwreg(HW_REG_TRAP_CTRL), 4\nv_rcp_f32 v1, 0");
  CHECK(machine.wave.ended);
  write_state(*find_named(chips, "gfx1201"), machine.wave, StateRegister::trap_ctrl, 4);
  machine.run("v_rcp_f32 v1, 0");
  CHECK_EQ(machine.wave.sgprs[0], 4);
}

TEST_CASE("gfx12 splits the state registers") {
  using enum StateRegister;
  const Chip& chip = *find_named(chips, "gfx1201");
  Wave wave;
  wave.trapsts =
      isa::trapsts::address_watch[2] | isa::trapsts::memory_violation | isa::trapsts::overflow;
  CHECK_EQ(read_state(chip, wave, excp_flag_priv), 0x14);
  CHECK_EQ(read_state(chip, wave, excp_flag_user), 8);
  write_state(chip, wave, trap_ctrl, 1U << 9 | 1U << 7);
  write_state(chip, wave, StateRegister::mode, 0xfff);
  CHECK_EQ(wave.mode, isa::mode::debug | 1U << 19 | 0xff);
}

}  // namespace generations
