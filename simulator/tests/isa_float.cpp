// Floating-point operations, their modifiers and their modes.
#include "isa/float_math.h"
#include "tests/isa_machine.h"

using namespace isa;
using namespace testing;

namespace {

constexpr u32 nan32 = 0x7fc00000;
constexpr u32 signalling32 = 0x7f800001;
constexpr u32 one_and_two = 0x40003c00;  // As f16.

// Sets MODE first. The move makes the example's result a vector.
std::string in_mode(const std::string& mode, const std::string& code) {
  return "v_mov_b32 v8, 0\ns_setreg_imm32_b32 hwreg(HW_REG_MODE), " + mode + "\n" + code;
}

// Divides numbers with any bits, as the compiler does, and compares with the host.
template <class T>
void check_division(const std::string& code) {
  Machine machine;
  machine.load(code);
  u64 state = 1;
  const auto fill = [&](unsigned number) {
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
      state = state * 6364136223846793005 + 1442695040888963407;
      // Short mantissas make ties, and small numbers are denormal.
      u64 bits = state >> (64 - 8 * sizeof(T));
      if (lane % 4 == 0) bits &= ~low_bits(Format<T>::mantissa_bits - 3);
      if (bit(state, 20)) bits >>= state >> 24 & 15;
      machine.wave.vgprs[number][lane] = static_cast<u32>(bits);
      machine.wave.vgprs[number + 1][lane] = bits >> 32;
    }
  };
  for (int round = 0; round < 2000; ++round) {
    fill(0);
    fill(2);
    machine.wave.pc = Machine::code;
    machine.wave.ended = false;
    machine.resume();
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
      const auto at = [&](unsigned number) {
        return from_bits<T>(join(machine.v(number, lane), machine.v(number + 1, lane)));
      };
      const T expected = at(0) / at(2);
      if (!is_nan(expected) || !is_nan(at(4))) CHECK_EQ(to_bits(at(4)), to_bits(expected));
    }
  }
}

}  // namespace

TEST_CASE("float arithmetic") {
  check_examples(
      "gfx906",
      {{"v_fma_f32 v8, -|v2|, v4, 0.5", {-2.0F, 3.0F}, -5.5F},
       {"v_add_f64 v[8:9], -s[2:3], 4.0", {1.5}, 2.5},
       {"v_rcp_f64 v[8:9], 0x40200000", {}, 0.125},
       {"v_min_f32 v8, v2, v4", {0.0F, -0.0F}, -0.0F},
       {"v_max_f32 v8, v2, v4", {nan32, -1.0F}, -1.0F},
       {"v_max_f32 v8, v2, v4", {signalling32, 1.0F}, nan32 | 1},
       {"v_med3_f32 v8, v2, v4, v6", {-1.0F, -3.0F, -2.0F}, -2.0F},
       {"v_fract_f32 v8, v2", {-1e-20F}, 0x3f7fffff},
       {"v_rndne_f64 v[8:9], v[2:3]", {2.5}, 2.0},
       {"v_frexp_exp_i32_f32 v8, v2", {1}, -148},
       {"v_frexp_mant_f64 v[8:9], v[2:3]", {-12.0}, -0.75},
       {"v_ldexp_f32 v8, v2, -2", {3.0F}, 0.75F},
       {"v_sin_f32 v8, v2", {0.25F}, 1.0F},
       {"v_mul_legacy_f32 v8, 0, v2", {nan32}, 0},
       {"v_trig_preop_f64 v[8:9], 1.0, 0", {}, 0x3fe45f306dc9c882},
       {"v_cmp_class_f32 vcc, v2, 16\nv_cndmask_b32 v8, 0, 1, vcc", {0x80000001}, 1},
       {"v_cmp_nlt_f32 vcc, v2, v2\nv_cndmask_b32 v8, 0, -v4, vcc", {nan32, 1.0F}, -1.0F}});
}

TEST_CASE("conversions saturate") {
  check_examples("gfx906", {{"v_cvt_i32_f32 v8, v2", {1e20F}, 0x7fffffff},
                            {"v_cvt_i32_f32 v8, v2", {nan32}, 0},
                            {"v_cvt_u32_f64 v8, v[2:3]", {-3.0}, 0},
                            {"v_cvt_f32_u32 v8, v2", {-1}, 4294967296.0F},
                            {"v_cvt_f32_ubyte2 v8, v2", {0x70000}, 7.0F},
                            {"v_cvt_f16_f32 v8, v2", {1e6F}, 0x7c00},
                            {"v_cvt_pkrtz_f16_f32 v8, v2, v4", {1e6F, 1.0009F}, 0x3c007bff}});
}

TEST_CASE("halves are packed and mixed") {
  check_examples(
      "gfx906",
      {{"v_add_f16 v8, 1.0, v2", {one_and_two}, 0x4000},
       {"v_pk_mul_f16 v8, v2, 2.0 op_sel_hi:[1,0] neg_lo:[1,0]", {one_and_two}, 0x4400c000},
       {"v_pack_b32_f16 v8, v2, v2 op_sel:[1,0,0]", {one_and_two}, 0x3c004000},
       {"v_dot2_f32_f16 v8, v2, v2, 0.5", {one_and_two}, 5.5F},
       {"v_fma_mix_f32 v8, -v2, v4, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,1]",
        {one_and_two, 3.0F},
        -5.0F},
       {"v_fma_mixhi_f16 v8, v2, v2, 0", {2.0F}, 0x44000000}});
}

TEST_CASE("a literal is not taken for an inline constant") {
  check_examples(
      "gfx1030",
      {{".long 0xcc0f4008, 0x180204ff, 0x3f800000  ; v_pk_add_f16 v8, 1.0, v2", {0}, 0x3f800000},
       {".long 0xd5640008, 0x000204ff, 1  ; v_add_f64 v[8:9], 1, v[2:3]", {0}, 1L << 32}});
}

TEST_CASE("the mode rounds flushes and scales") {
  check_examples("gfx906",
                 {{"v_add_f32 v8, v2, v2", {1}, 2},
                  {"v_mad_f32 v8, v2, 1.0, v2", {1}, 0},
                  {in_mode("0xc0", "v_add_f32 v8, v2, v2"), {1}, 0},
                  {in_mode("0xc0", "v_add_f64 v[8:9], v[2:3], v[2:3]"), {1}, 2},
                  {in_mode("0xf1", "v_add_f32 v8, 1.0, v2"), {1e-20F}, 0x3f800001},
                  {in_mode("0xf1", "v_add_f64 v[8:9], 1.0, v[2:3]"), {1e-20}, 1.0},
                  {in_mode("0xfc", "v_add_f64 v[8:9], 1.0, v[2:3]"), {-1e-20}, 0x3fefffffffffffff},
                  {in_mode("0", "v_add_f32 v8, v2, v2 mul:4"), {1.0F}, 8.0F},
                  {in_mode("0", "v_max_f32 v8, v2, v4"), {signalling32, 1.0F}, 1.0F},
                  {"v_add_f32 v8, v2, v2 mul:4", {1.0F}, 2.0F},
                  {"v_add_f32 v8, v2, v2 clamp", {3.0F}, 1.0F},
                  {"v_add_f32 v8, v2, v2 clamp", {nan32}, 0}});
}

TEST_CASE("f32 division is correctly rounded") {
  check_division<f32>(R"(
    v_div_scale_f32 v6, s[0:1], v2, v2, v0
    v_div_scale_f32 v8, vcc, v0, v2, v0
    v_rcp_f32 v10, v6
    v_fma_f32 v12, -v6, v10, 1.0
    v_fmac_f32 v10, v12, v10
    v_mul_f32 v4, v8, v10
    v_fma_f32 v12, -v6, v4, v8
    v_fmac_f32 v4, v12, v10
    v_fma_f32 v12, -v6, v4, v8
    v_div_fmas_f32 v4, v12, v10, v4
    v_div_fixup_f32 v4, v4, v2, v0)");
}

TEST_CASE("f64 division is correctly rounded") {
  check_division<f64>(R"(
    v_div_scale_f64 v[6:7], s[0:1], v[2:3], v[2:3], v[0:1]
    v_div_scale_f64 v[8:9], vcc, v[0:1], v[2:3], v[0:1]
    v_rcp_f64 v[10:11], v[6:7]
    v_fma_f64 v[12:13], -v[6:7], v[10:11], 1.0
    v_fma_f64 v[10:11], v[10:11], v[12:13], v[10:11]
    v_mul_f64 v[4:5], v[8:9], v[10:11]
    v_fma_f64 v[12:13], -v[6:7], v[4:5], v[8:9]
    v_div_fmas_f64 v[4:5], v[12:13], v[10:11], v[4:5]
    v_div_fixup_f64 v[4:5], v[4:5], v[2:3], v[0:1])");
}
