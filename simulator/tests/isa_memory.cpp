// Loads, stores and atomics in global memory, scratch and LDS.
#include "tests/isa_machine.h"

using namespace isa;
using namespace testing;

namespace {

constexpr u64 scratch_descriptor_low = u64{1} << 63;   // Swizzled.
constexpr u64 scratch_descriptor_high = u64{7} << 53;  // 64 lanes, and each adds its number.

// Each lane in turn applies an atomic to memory that holds the first input. Gives what is left.
std::string in_global(const std::string& atomic, const std::string& data = "v4") {
  return "v_mov_b32 v10, 0x10000\nglobal_store_dwordx2 v[10:11], v[2:3], off\nglobal_atomic_" +
         atomic + " v[10:11], " + data + ", off\nglobal_load_dwordx2 v[8:9], v[10:11], off";
}

std::string in_lds(const std::string& atomic) {
  return "ds_write_b64 v10, v[2:3]\n" + atomic + "\nds_read_b64 v[8:9], v10";
}

}  // namespace

TEST_CASE("global memory is the same mapped or not") {
  for (const u64 base : {Machine::direct, Machine::indirect}) {
    Machine machine;
    machine.wave.set_pair(0, base + 8);
    machine.run(R"(
      v_lshlrev_b32 v2, 3, v0
      v_not_b32 v1, v0
      s_bitset0_b32 exec_lo, 5
      global_store_dwordx2 v2, v[0:1], s[0:1] offset:-8
      global_load_dwordx3 v[4:6], v2, s[0:1]
      global_load_sbyte v7, v3, s[0:1] offset:4
      global_atomic_add v8, v3, v0, s[0:1] glc
      s_load_dwordx2 s[2:3], s[0:1], 8)");
    CHECK_EQ(machine.word(base + 63 * 8), 63);
    CHECK_EQ(machine.word(base + 5 * 8), 0);
    CHECK_EQ(machine.v(5, 10), ~11U);
    CHECK_EQ(machine.v(6, 10), 12);
    CHECK_EQ(machine.v(7, 63), -2);
    CHECK_EQ(machine.v(7, 5), 0);
    CHECK_EQ(machine.v(8, 4), 7);
    CHECK_EQ(machine.wave.pair(2), join(2, ~2U));
  }
}

TEST_CASE("scratch is interleaved by lane") {
  Machine machine;
  machine.wave.set_pair(0, Machine::direct | scratch_descriptor_low);
  machine.wave.set_pair(2, scratch_descriptor_high);
  machine.wave.set_pair(sgpr::flat_scratch, Machine::direct);
  machine.run(R"(
    s_movk_i32 s4, 256
    buffer_store_dword v0, off, s[0:3], s4 offset:4
    v_mov_b32 v2, 4
    v_mov_b32 v3, 0x20000
    flat_load_dwordx2 v[4:5], v[2:3]
    scratch_load_dword v6, v2, off offset:2
    v_lshlrev_b32 v2, 2, v0
    buffer_load_ubyte v7, v2, s[0:3], 0 offen)");
  CHECK_EQ(machine.word(Machine::direct + 2 * 256 + 9 * 4), 9);
  CHECK_EQ(machine.v(5, 9), 9);
  CHECK_EQ(machine.v(6, 9), 9 << 16);
  CHECK_EQ(machine.v(7, 2), 2);
  CHECK_EQ(machine.v(7, 3), 0);
}

TEST_CASE("a wave of 32 has shorter rows of scratch") {
  Machine machine("gfx1030", 32);
  machine.wave.flat_scratch = Machine::direct;
  machine.run("scratch_store_dword off, v0, s0 offset:4");
  CHECK_EQ(machine.word(Machine::direct + 128 + 31 * 4), 31);
}

TEST_CASE("a buffer of bytes has an end") {
  Machine machine;
  machine.wave.set_pair(0, Machine::direct);
  machine.wave.set_pair(2, 16);
  machine.run("v_lshlrev_b32 v1, 2, v0\nbuffer_store_dword v0, v1, s[0:3], 0 offen");
  CHECK_EQ(machine.word(Machine::direct + 12), 3);
  CHECK_EQ(machine.word(Machine::direct + 16), 0);
}

TEST_CASE("lds has pairs halves and an end") {
  Machine machine;
  machine.run(R"(
    v_lshlrev_b32 v2, 2, v0
    v_not_b32 v1, v0
    ds_write2st64_b32 v2, v0, v1 offset1:1
    v_mov_b32 v3, 0x10000
    flat_load_dword v4, v[2:3] offset:256
    v_mov_b32 v5, 7
    ds_read_i8_d16_hi v5, v2 offset:256
    ds_read_b32 v1, v2 offset:1024
    ds_read2_b32 v[2:3], v2 offset0:1 offset1:2)");
  CHECK_EQ(machine.v(4, 3), ~3U);
  CHECK_EQ(machine.v(5, 3), 0xfffc0007);
  CHECK_EQ(machine.v(1, 3), 0);
  CHECK_EQ(join(machine.v(2, 3), machine.v(3, 3)), join(4, 5));
}

TEST_CASE("atomics apply lane by lane") {
  check_examples("gfx90a", {{in_global("sub_x2", "v[4:5]"), {0L, 1L}, -64L},
                            {in_global("smin"), {3, -4}, -4},
                            {in_global("umin"), {3, -4}, 3},
                            {in_global("inc"), {0, 9}, 4},
                            {in_global("dec"), {0, 9}, 6},
                            {in_global("cmpswap", "v[4:5]"), {3, join(8, 3)}, 8},
                            {in_global("add_f32"), {1.0F, 0.5F}, 33.0F},
                            {in_global("max_f64", "v[4:5]"), {-2.0, -1.0}, -1.0},
                            {in_global("pk_add_f16"), {0, 0x40003c00}, 0x58005400},
                            {in_lds("ds_cmpst_b32 v10, v4, v6"), {3, 3, 8}, 8},
                            {in_lds("ds_mskor_b32 v10, v4, v6"), {0xff, 0x0f, 0x100}, 0x1f0},
                            {in_lds("ds_max_i64 v10, v[4:5]"), {-5L, 2L}, 2},
                            {in_lds("ds_add_f64 v10, v[4:5]"), {1.0, 0.25}, 17.0},
                            {"ds_add_rtn_u32 v8, v10, v2", {2}, 126}});
  check_examples("gfx1030", {{in_global("fmin"), {1.0F, -2.0F}, -2.0F}});
}
