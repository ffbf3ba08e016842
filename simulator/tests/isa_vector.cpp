// Vector operations on integers, and the forms of vector operands.
#include "tests/isa_machine.h"

using namespace isa;
using namespace testing;

namespace {

std::string with_vcc(const std::string& code) { return code + "\nv_cndmask_b32 v9, 0, 1, vcc"; }

constexpr u64 vcc = u64{1} << 32;

}  // namespace

TEST_CASE("integer arithmetic") {
  check_examples(
      "gfx906",
      {{with_vcc("v_add_co_u32 v8, vcc, v2, v4"), {-1, 2}, vcc | 1},
       {with_vcc("v_subrev_co_u32 v8, vcc, v2, v4"), {2, 1}, vcc | 0xffffffff},
       {with_vcc("v_addc_co_u32 v8, vcc, v2, 0, s[4:5]"), {-1, -1L}, vcc},
       {with_vcc("v_subb_co_u32 v8, vcc, v2, v2, s[4:5]"), {5, -1L}, vcc | 0xffffffff},
       {with_vcc("v_cmp_lt_i64 vcc, v[2:3], v[4:5]"), {-1L, 1L}, vcc},
       {with_vcc("v_cmp_lt_u16 vcc, v2, v4"), {0x10001, 2}, vcc},
       {"v_mad_i64_i32 v[8:9], vcc, v2, v4, -1", {-3, 1 << 30}, -(3L << 30) - 1},
       {"v_mad_i32_i24 v8, v2, v4, 1", {0x1ffffff, 5}, -4},
       {"v_mul_hi_u32_u24 v8, v2, v2", {-1}, 0xffff},
       {"v_med3_i32 v8, v2, v4, v6", {9, -4, 2}, 2},
       {"v_sub_u32 v8, v2, v4 clamp", {1, 2}, 0},
       {"v_add_i16 v8, v2, v2 clamp", {0x7000}, 0x7fff},
       {"v_sat_pk_u8_i16 v8, v2", {0x0123fff0}, 0xff00},
       {"v_mad_u64_u32 v[8:9], vcc, v2, v2, -1\nv_cndmask_b32 v9, 0, 1, vcc", {2}, vcc | 3},
       {"v_dot4_i32_i8 v8, v2, v4, 1", {0xff020304, 0x05010101}, 5},
       {"v_dot2_u32_u16 v8, v2, v4, 1", {0x20003, 0x40005}, 24},
       {"v_sad_u8 v8, v2, v4, 1", {0x01050000, 0x04010000}, 8}});
}

TEST_CASE("operations on bits") {
  check_examples("gfx906",
                 {{"v_bfe_i32 v8, v2, 4, 4", {0xf80}, -8},
                  {"v_bfe_u32 v8, v2, 28, 8", {-1}, 15},
                  {"v_bfe_u32 v8, v2, 4, 32", {-1}, 0},
                  {"v_alignbit_b32 v8, v2, v4, 36", {0xa, 0x10}, 0xa0000001},
                  {"v_perm_b32 v8, v2, v4, v6", {0x11223344, 0x8055, 0x0c080700}, 0x00ff1155},
                  {"v_ashrrev_i64 v[8:9], 36, v[2:3]", {-(1L << 40)}, -16L},
                  {"v_ffbh_u32 v8, v2", {0x100}, 23},
                  {"v_ffbh_i32 v8, v2", {-1}, -1},
                  {"v_mbcnt_lo_u32_b32 v8, -1, 0\nv_mbcnt_hi_u32_b32 v8, -1, v8", {}, 63}});
}

TEST_CASE("parts of registers") {
  const std::string set = "v_mov_b32 v8, -1\n";
  check_examples(
      "gfx906",
      {{"v_add_u32_sdwa v8, sext(v2), v4 src0_sel:BYTE_1 src1_sel:WORD_1", {0xfe00, 0x50000}, 3},
       {set + "v_mov_b32_sdwa v8, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", {1}, 0xff01ffff},
       {set + "v_mov_b32_sdwa v8, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", {0x80}, 0xffff8000},
       {set + "v_mov_b32_sdwa v8, v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD", {0x12345}, 0x23450000},
       {set + "v_add_u16 v8, v2, v2", {1}, 2},
       {set + "v_mad_legacy_u16 v8, v2, v2, v2", {2}, 6},
       {set + "v_mad_u16 v8, v2, v2, v2 op_sel:[1,0,0,1]", {0x30002}, 0x8ffff},
       {"v_pk_sub_i16 v8, v2, v4 op_sel:[1,0] op_sel_hi:[0,1]", {0x50001, 0x20003}, 0xffff0002},
       {"v_pk_lshlrev_b16 v8, 4, v2 op_sel_hi:[0,1]", {0x1001f002}, 0x00100020}});
}

TEST_CASE("gfx10 renames and keeps high halves") {
  check_examples("gfx1030", {{"v_subrev_nc_u32 v8, v2, v4", {1, 5}, 4},
                             {"v_add_co_ci_u32 v8, null, v2, v2, s[4:5]", {1, -1L}, 3},
                             {"v_mov_b32 v8, -1\nv_add_nc_u16 v8, v2, v2", {1}, 0xffff0002},
                             {"v_fmamk_f32 v8, v2, 0x41200000, v4", {2.0F, 1.0F}, 21.0F},
                             {"v_mov_b32 v8, 1\nv_dot4c_i32_i8 v8, v2, v2", {0x0203}, 14}});
}

TEST_CASE("gfx90a has accumulators and packed f32") {
  const u64 pair = join(to_bits(2.0F), to_bits(3.0F));
  check_examples("gfx90a",
                 {{"v_accvgpr_write_b32 a2, v4\nv_accvgpr_read_b32 v8, a2", {1, 7}, 7},
                  {"v_pk_mov_b32 v[8:9], v[2:3], s[4:5] op_sel:[1,0]", {1L << 32, 2}, 0x200000001},
                  {"v_pk_fma_f32 v[8:9], v[2:3], s[4:5], 1.0 op_sel_hi:[1,1,0] neg_hi:[1,0,0]",
                   {pair, pair},
                   join(to_bits(5.0F), to_bits(-8.0F))}});
}

TEST_CASE("only active lanes are written") {
  Machine machine;
  machine.run("v_cmpx_gt_u32 vcc, 3, v0\nv_mov_b32 v1, 9\nv_cmp_eq_u32 s[0:1], v0, v0");
  CHECK_EQ(machine.v(1, 2), 9);
  CHECK_EQ(machine.v(1, 3), 0);
  CHECK_EQ(machine.wave.vcc(), 7);
  CHECK_EQ(machine.wave.pair(0), 7);
}

TEST_CASE("a mask is as wide as its wave") {
  for (const unsigned lanes : {32, 64}) {
    Machine machine("gfx1030", lanes);
    machine.wave.sgprs[1] = 5;
    machine.run(lanes == 32 ? "v_cmp_ne_u32 s0, 0, v0" : "v_cmp_ne_u32 s[0:1], 0, v0");
    CHECK_EQ(machine.wave.pair(0), lanes == 32 ? 0x5fffffffe : ~u64{1});
    machine.run("v_cmpx_eq_u32 1, v0");
    CHECK_EQ(machine.wave.exec(), 2);
    CHECK_EQ(machine.wave.vcc(), 0);
  }
}

TEST_CASE("registers can be indexed") {
  Machine gfx9;
  gfx9.run(
      "s_set_gpr_idx_on 3, gpr_idx(DST)\nv_mov_b32 v1, v0\ns_set_gpr_idx_off\nv_mov_b32 v1, 1");
  CHECK_EQ(gfx9.v(4, 9), 9);
  CHECK_EQ(gfx9.v(1, 9), 1);

  Machine gfx10("gfx1030", 32);
  gfx10.run("s_mov_b32 m0, 2\nv_movreld_b32 v1, 7\nv_movrels_b32 v5, v1");
  CHECK_EQ(gfx10.v(3, 0), 7);
  CHECK_EQ(gfx10.v(5, 0), 7);
}

TEST_CASE("dpp reads other lanes") {
  Machine machine;
  machine.run(R"(
    v_mov_b32 v1, 99
    v_mov_b32 v2, 99
    v_mov_b32_dpp v1, v0 row_shr:2 row_mask:0x7 bank_mask:0xf
    v_mov_b32_dpp v2, v0 wave_shl:1 bound_ctrl:1
    v_subrev_u32_dpp v3, v0, v0 quad_perm:[3,0,0,0]
    v_mov_b32_dpp v4, v0 row_bcast:15 row_mask:0xa
    v_mov_b32_dpp v5, v0 row_ror:1)");
  CHECK_EQ(machine.v(1, 18), 16);
  CHECK_EQ(machine.v(1, 17), 99);
  CHECK_EQ(machine.v(1, 60), 99);
  CHECK_EQ(machine.v(2, 15), 16);
  CHECK_EQ(machine.v(2, 63), 0);
  CHECK_EQ(machine.v(3, 6), 2);
  CHECK_EQ(machine.v(4, 50), 47);
  CHECK_EQ(machine.v(5, 16), 31);
}

TEST_CASE("lanes exchange values") {
  Machine machine;
  machine.run(R"(
    v_lshlrev_b32 v1, 2, v0
    ds_bpermute_b32 v2, v1, v0 offset:132
    ds_permute_b32 v3, v1, v0 offset:4
    ds_swizzle_b32 v4, v0 offset:swizzle(SWAP, 8)
    v_writelane_b32 v5, 7, 40
    s_mov_b64 exec, 48
    v_readlane_b32 s0, v5, 40
    v_readfirstlane_b32 s1, v0)");
  CHECK_EQ(machine.v(2, 1), 34);
  CHECK_EQ(machine.v(3, 0), 63);
  CHECK_EQ(machine.v(4, 33), 41);
  CHECK_EQ(machine.wave.pair(0), join(7, 4));
}

TEST_CASE("gfx10 permutes within rows and halves") {
  Machine machine("gfx1030");
  machine.run(R"(
    v_permlanex16_b32 v1, v0, 0x50, 0
    v_mov_b32_dpp v2, v0 dpp8:[7,6,5,4,3,2,1,0]
    ds_bpermute_b32 v3, v4, v0 offset:8)");
  CHECK_EQ(machine.v(1, 33), 53);
  CHECK_EQ(machine.v(2, 9), 14);
  CHECK_EQ(machine.v(3, 40), 34);
}
