// The software f16, against the compiler's own where there is one.
#include <doctest/doctest.h>

#include <cfenv>

#include "isa/numbers.h"

TEST_CASE("the software f16 widens and rounds as the compiler's does") {
  using isa::f16;
  using isa::from_bits;
  using isa::SoftHalf;
  using isa::to_bits;
  unsigned wrong = 0;
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(rounding);
    for (u32 bits = 0; bits <= 0xffff; ++bits) {
      const float wide = from_bits<f16>(bits);
      wrong += to_bits(float{from_bits<SoftHalf>(bits)}) != to_bits(wide) ? 1 : 0;
      // Itself, half a last place further from zero, a little beside that, and out of range.
      for (const double factor : {1.0, 1 + 0x1p-11, 1 + 0x1.01p-11, 1.5, 0x1p-30, 0x1p30}) {
        const volatile double value = wide * factor;
        wrong += to_bits(SoftHalf(double{value})) != to_bits(static_cast<f16>(value)) ? 1 : 0;
      }
    }
  }
  CHECK(wrong == 0);
}
