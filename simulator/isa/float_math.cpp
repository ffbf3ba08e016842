#include "isa/float_math.h"

#include <array>
#include <cmath>

namespace isa {
namespace {

template <class T>
constexpr int division_scale = sizeof(T) == sizeof(f32) ? 64 : 128;

// The first 1201 bits after the point.
constexpr std::array<u64, 19> two_over_pi = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

template <class T>
bool is_below_normal(T value) {
  return biased_exponent(value) == 0;
}

}  // namespace

template <class T>
T scale_for_division(T value, T denominator, T numerator, bool& scale_back) {
  constexpr int huge_quotient = sizeof(T) == sizeof(f32) ? 96 : 768;
  constexpr int tiny_numerator = sizeof(T) == sizeof(f32) ? 23 : 53;
  const auto scaled = [value](bool up) {
    return std::ldexp(value, up ? division_scale<T> : -division_scale<T>);
  };

  scale_back = false;
  if (is_zero(numerator) || is_zero(denominator)) return from_bits<T>(~u64{0});
  if (biased_exponent(numerator) - biased_exponent(denominator) >= huge_quotient) {
    scale_back = true;
    return value == denominator ? scaled(true) : value;
  }
  if (is_denormal(denominator)) return scaled(true);

  scale_back = is_below_normal(numerator / denominator);
  if (is_below_normal(1 / denominator)) {
    return !scale_back || value == denominator ? scaled(false) : value;
  }
  if (scale_back) return value == numerator ? scaled(true) : value;
  return biased_exponent(numerator) <= tiny_numerator ? scaled(true) : value;
}

template <class T>
T fma_and_scale_back(T a, T b, T c) {
  const T sum = std::fma(a, b, c);
  if (biased_exponent(c) > Format<T>::bias) return std::ldexp(sum, division_scale<T>);

  // The result may be denormal, and must be rounded only once. So the sum is moved a little towards
  // its exact value, which breaks a tie the right way.
  const T error = std::fma(a, b, c - sum);
  const long double nudge = error == 0 ? 0 : std::copysign(sum * 0x1p-60L, error);
  return static_cast<T>(std::ldexp(sum + nudge, -division_scale<T>));
}

template <class T>
T fix_quotient(T quotient, T denominator, T numerator) {
  // The host gives the same results for these, and raises the same exceptions.
  if (!is_finite(numerator) || !is_finite(denominator) || is_zero(numerator) ||
      is_zero(denominator)) {
    return numerator / denominator;
  }
  const BitsOf<T> sign = (to_bits(numerator) ^ to_bits(denominator)) & Format<T>::sign;
  const int exponent = biased_exponent(numerator) - biased_exponent(denominator);
  if (exponent < -Format<T>::bias - Format<T>::mantissa_bits) return from_bits<T>(sign);
  return from_bits<T>(sign |
                      (is_finite(quotient) ? magnitude_bits(quotient) : Format<T>::infinity));
}

template f32 scale_for_division(f32, f32, f32, bool&);
template f64 scale_for_division(f64, f64, f64, bool&);
template f32 fma_and_scale_back(f32, f32, f32);
template f64 fma_and_scale_back(f64, f64, f64);
template f16 fix_quotient(f16, f16, f16);
template f32 fix_quotient(f32, f32, f32);
template f64 fix_quotient(f64, f64, f64);

f64 piece_of_two_over_pi(f64 angle, u32 piece) {
  constexpr int piece_bits = 53;
  constexpr int first_skipping_exponent = 1077;  // Above it, leading bits only add whole turns.
  constexpr int first_scaled_exponent = 1968;    // From it on, the piece would underflow.
  constexpr int scale = 128;

  const int exponent = biased_exponent(angle);
  int first = static_cast<int>(piece & 31) * piece_bits;
  if (exponent > first_skipping_exponent) first += exponent - first_skipping_exponent;

  const auto word = [](std::size_t i) { return i < two_over_pi.size() ? two_over_pi[i] : 0; };
  const unsigned shift = first % 64;
  const u64 bits = word(first / 64) << shift | word(first / 64 + 1) >> 1 >> (63 - shift);
  return std::ldexp(static_cast<f64>(bits >> (64 - piece_bits)),
                    -piece_bits - first + (exponent >= first_scaled_exponent ? scale : 0));
}

}  // namespace isa
