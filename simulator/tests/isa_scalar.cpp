// Scalar arithmetic, program control and hardware registers.
#include "tests/isa_machine.h"

using namespace isa;
using namespace testing;

namespace {

// Puts SCC in the result's high word.
std::string with_scc(const std::string& code) { return code + "\ns_cselect_b32 s9, 1, 0"; }

constexpr u64 scc = u64{1} << 32;

}  // namespace

TEST_CASE("scc is the carry or the overflow") {
  check_examples("gfx906",
                 {{with_scc("s_add_u32 s8, s2, s4"), {-1, 2}, scc | 1},
                  {with_scc("s_add_i32 s8, s2, s4"), {-1, 2}, 1},
                  {with_scc("s_add_i32 s8, s2, 1"), {0x7fffffff}, scc | 0x80000000},
                  {with_scc("s_sub_u32 s8, s2, s4"), {1, 2}, scc | 0xffffffff},
                  {with_scc("s_lshl2_add_u32 s8, s2, 1"), {0x40000001}, scc | 5},
                  {"s_add_u32 s8, s2, s4\ns_addc_u32 s9, s3, s5", {0x1ffffffffL, 1L}, 0x200000000},
                  {"s_sub_u32 s8, s2, s4\ns_subb_u32 s9, s3, s5", {0x100000000L, 1L}, 0xffffffff},
                  {with_scc("s_min_i32 s8, s2, s4"), {-5, 3}, scc | 0xfffffffb},
                  {with_scc("s_min_u32 s8, s2, s4"), {-5, 3}, 3},
                  {with_scc("s_andn2_b32 s8, s2, s4"), {6, 7}, 0},
                  {with_scc("s_not_b32 s8, s2"), {-1}, 0},
                  {with_scc("s_cmp_lt_i32 s2, s4"), {-1, 0}, scc},
                  {with_scc("s_cmp_lt_u32 s2, s4"), {-1, 0}, 0},
                  {with_scc("s_cmpk_eq_i32 s2, 0xffff"), {-1}, scc},
                  {with_scc("s_cmpk_eq_u32 s2, 0xffff"), {-1}, 0},
                  {with_scc("s_cmp_lg_u64 s[2:3], 0"), {1L << 40}, scc},
                  {with_scc("s_bitcmp1_b64 s[2:3], 40"), {1L << 40}, scc}});
}

TEST_CASE("scalar bits and constants") {
  check_examples("gfx906", {{"s_mov_b64 s[8:9], -2", {}, -2L},
                            {"s_mov_b64 s[8:9], 0x80000000", {}, 0x80000000L},
                            {"s_mov_b64 s[8:9], 1.0", {}, 1.0},
                            {"s_mov_b32 s8, 0.15915494", {}, 0x3e22f983},
                            {"s_mov_b64 s[8:9], src_shared_base", {}, 1L << 48},
                            {"s_movk_i32 s8, 0x8000", {}, -0x8000},
                            {"s_mov_b32 s8, 5\ns_mulk_i32 s8, 0xfffe", {}, -10},
                            {"s_mul_hi_i32 s8, s2, s4", {-2, 3}, -1},
                            {"s_mul_hi_u32 s8, s2, s4", {-2, 3}, 2},
                            {"s_ashr_i64 s[8:9], s[2:3], 68", {-256L}, -16L},
                            {"s_bfe_i32 s8, s2, 0x40004", {0xf80}, -8},
                            {"s_bfe_u64 s[8:9], s[2:3], 0x80020", {0x123400000000}, 0x34},
                            {"s_bfm_b64 s[8:9], 4, 32", {}, 0xf00000000},
                            {"s_brev_b32 s8, 6", {}, 0x60000000},
                            {"s_sext_i32_i8 s8, s2", {0x180}, -128},
                            {"s_flbit_i32_b64 s8, s[2:3]", {1L << 40}, 23},
                            {"s_flbit_i32 s8, s2", {-2}, 31},
                            {"s_ff1_i32_b32 s8, 0", {}, -1},
                            {"s_bcnt1_i32_b64 s8, exec", {}, 64},
                            {"s_pack_lh_b32_b16 s8, s2, s4", {0x10002, 0x30004}, 0x30002},
                            {"s_mov_b32 m0, 2\ns_movrels_b32 s8, s2", {1, 7}, 7}});
}

TEST_CASE("saveexec keeps the old mask") {
  Machine machine;
  machine.run("s_mov_b64 s[0:1], 6\ns_and_saveexec_b64 s[0:1], s[0:1]");
  CHECK_EQ(machine.wave.pair(0), ~u64{0});
  CHECK_EQ(machine.wave.exec(), 6);
}

TEST_CASE("a loop calls a function") {
  Machine machine;
  machine.run(R"(
    again: s_call_b64 s[30:31], double_and_add
      s_add_u32 s1, s1, 1
      s_cmp_lt_u32 s1, 5
      s_cbranch_scc1 again
      s_endpgm
    double_and_add: s_lshl1_add_u32 s0, s0, 1
      s_setpc_b64 s[30:31])");
  CHECK(machine.wave.ended);
  CHECK_EQ(machine.wave.sgprs[0], 31);
}

TEST_CASE("a run ends at its budget a sleep or a barrier") {
  Machine machine;
  machine.load("s_nop 0\ns_nop 0\ns_sleep 1\ns_barrier");
  CHECK_EQ(machine.resume(1), 1);
  CHECK_EQ(machine.resume(), 2);
  CHECK_EQ(machine.resume(), 1);
  CHECK_EQ(machine.resume(), 0);
  machine.wave.leave_barrier();
  machine.resume();
  CHECK(machine.wave.ended);
}

TEST_CASE("hardware registers have fields") {
  Machine machine("gfx1030", 32);
  machine.run(R"(
    s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 7
    s_denorm_mode 12
    s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 8)
    s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s0
    s_setreg_imm32_b32 hwreg(HW_REG_STATUS), 0x2000)");
  CHECK_EQ(machine.wave.flat_scratch, u64{0xcc} << 32);
  CHECK(machine.wave.ended);
}

TEST_CASE("what is not simulated is refused by name") {
  CHECK_THROWS_WITH(
      Machine().run("v_cubeid_f32 v0, v1, v2, v3"),
      doctest::Contains("gfx906 cannot run the instruction `v_cubeid_f32 v0, v1, v2, v3`"));
  CHECK_THROWS_WITH(Machine().run("ds_write_b32 v0, v1 gds"),
                    doctest::Contains("its modifier gds is unknown"));
  CHECK_THROWS_WITH(Machine().run("s_mov_b32 s0, src_pops_exiting_wave_id"),
                    doctest::Contains("its operand src_pops"));
  CHECK_THROWS_WITH(Machine().run("v_mov_b32 v16, 0"),
                    doctest::Contains("v16, 0`: it uses a vector register"));
}

TEST_CASE("a refusal names the feature") {
  Machine machine;
  CHECK_THROWS_WITH(machine.run("image_load v[0:3], v[0:3], s[0:7] dmask:0xf"),
                    doctest::Contains("textures and images are not simulated"));
}

TEST_CASE("a GWS barrier holds a wave until the last one arrives") {
  Machine machine;
  GwsBarriers barriers;
  machine.processor.settings.gws = &barriers;
  machine.run("v_mov_b32 v1, 1\nds_gws_init v1 offset:2 gds");
  machine.load("ds_gws_barrier v1 offset:2 gds");
  Wave second = machine.wave;
  machine.resume();
  machine.resume();
  CHECK(!machine.wave.ended);
  machine.processor.run(second, machine, 10);
  machine.resume();
  CHECK((second.ended && machine.wave.ended));
  CHECK_EQ(barriers[2].awaited, 1);
}
