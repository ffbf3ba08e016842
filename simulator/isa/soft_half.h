// IEEE 754's binary16 in software, for a CPU whose compiler has no _Float16, such as POWER.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "support/types.h"

namespace isa {

// Arithmetic is done in float. A conversion follows the host's rounding mode and sets its flags.
class SoftHalf {
 public:
  SoftHalf() = default;

  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  SoftHalf(Number value) : bits_(narrow(static_cast<double>(value))) {}

  operator float() const {
    const u32 sign = (bits_ & sign_bit) << 16;
    const u32 magnitude = bits_ & ~sign_bit;
    if (magnitude >= infinity) {
      const auto special = std::bit_cast<float>(sign | 0x7f800000 | magnitude << 13);
      return special + special;  // This quiets a signalling NaN.
    }
    // Moved into a float's fields, it lacks only the difference of the two biases.
    return std::bit_cast<float>(sign | magnitude << 13) * 0x1p112F;
  }

 private:
  static constexpr u32 sign_bit = 0x8000;
  static constexpr u32 infinity = 0x7c00;
  static constexpr u32 quiet_bit = 0x200;
  static constexpr double smallest_normal = 0x1p-14;
  static constexpr double largest = 65504;

  static u16 narrow(double value) {
    const u32 sign = std::signbit(value) ? sign_bit : 0;
    if (std::isinf(value)) return sign | infinity;
    if (std::isnan(value)) {
      return sign | infinity | quiet_bit | (std::bit_cast<u64>(value) >> 42 & (quiet_bit - 1));
    }
    // The last place of a sum with this number is that of a half, so the host does the rounding.
    const int exponent = std::ilogb(std::clamp(std::fabs(value), smallest_normal, 2 * largest));
    const double pivot = std::copysign(std::ldexp(1.0, exponent + 42), value);
    const double rounded = std::fabs(value + pivot - pivot);
    if (rounded > largest) {
      const volatile double huge = std::copysign(std::numeric_limits<double>::max(), value);
      return sign | (std::isinf(huge * 2) ? infinity : infinity - 1);
    }
    if (std::fabs(value) < smallest_normal && rounded != std::fabs(value)) {
      volatile double tiny = std::numeric_limits<double>::min();
      tiny = tiny * tiny;  // For the underflow flag.
    }
    return sign | std::bit_cast<u32>(static_cast<float>(rounded * 0x1p-112)) >> 13;
  }

  u16 bits_;
};

}  // namespace isa
