// Floating-point functions as the chips define them, for f16, f32 and f64.
#pragma once

#include "isa/numbers.h"

namespace isa {

template <class T>
struct Format {
  static constexpr int mantissa_bits = sizeof(T) == 2 ? 10 : (sizeof(T) == 4 ? 23 : 52);
  static constexpr int exponent_bits = sizeof(T) * 8 - 1 - mantissa_bits;
  static constexpr int bias = (1 << (exponent_bits - 1)) - 1;
  static constexpr BitsOf<T> sign = BitsOf<T>{1} << (sizeof(T) * 8 - 1);
  static constexpr BitsOf<T> quiet = BitsOf<T>{1} << (mantissa_bits - 1);
  static constexpr BitsOf<T> smallest_normal = BitsOf<T>{1} << mantissa_bits;
  static constexpr BitsOf<T> infinity = low_bits(exponent_bits) << mantissa_bits;
};

// These look at bits, so they raise no exception on the host.
template <class T>
constexpr BitsOf<T> magnitude_bits(T value) {
  return to_bits(value) & ~Format<T>::sign;
}

template <class T>
constexpr bool is_negative(T value) {
  return (to_bits(value) & Format<T>::sign) != 0;
}

template <class T>
constexpr bool is_nan(T value) {
  return magnitude_bits(value) > Format<T>::infinity;
}

template <class T>
constexpr bool is_signalling(T value) {
  return is_nan(value) && (to_bits(value) & Format<T>::quiet) == 0;
}

template <class T>
constexpr bool is_finite(T value) {
  return magnitude_bits(value) < Format<T>::infinity;
}

template <class T>
constexpr bool is_zero(T value) {
  return magnitude_bits(value) == 0;
}

template <class T>
constexpr bool is_denormal(T value) {
  return !is_zero(value) && magnitude_bits(value) < Format<T>::smallest_normal;
}

template <class T>
constexpr int biased_exponent(T value) {
  return static_cast<int>(magnitude_bits(value) >> Format<T>::mantissa_bits);
}

template <class T>
constexpr T quieted(T value) {
  return is_nan(value) ? from_bits<T>(to_bits(value) | Format<T>::quiet) : value;
}

template <class T>
constexpr T flushed(T value) {
  return is_denormal(value) ? from_bits<T>(to_bits(value) & Format<T>::sign) : value;
}

// A number wins over a quiet NaN, a signalling NaN wins over both, and -0 is less than +0.
template <class T>
constexpr T extreme(T a, T b, bool greatest) {
  if (is_signalling(a) || is_signalling(b)) return quieted(is_signalling(a) ? a : b);
  if (is_nan(a) || is_nan(b)) return is_nan(a) ? b : a;
  const bool a_is_less = is_negative(a) != is_negative(b)
                             ? is_negative(a)
                             : (to_bits(a) < to_bits(b)) != is_negative(a);
  return a_is_less == greatest ? b : a;
}

template <class T>
constexpr T minimum(T a, T b) {
  return extreme(a, b, false);
}

template <class T>
constexpr T maximum(T a, T b) {
  return extreme(a, b, true);
}

// The steps of a division. v_div_scale scales both numbers so that no step between meets a
// denormal, and flags the lanes whose quotient v_div_fmas must scale back.
template <class T>
T scale_for_division(T value, T denominator, T numerator, bool& scale_back);
template <class T>
T fma_and_scale_back(T a, T b, T c);
template <class T>
T fix_quotient(T quotient, T denominator, T numerator);

// One of the pieces of 2/pi that reduce a large angle.
f64 piece_of_two_over_pi(f64 angle, u32 piece);

}  // namespace isa
