// What random kernels are made of. Each operation has one defined result, on the host and on the
// GPU.
#pragma once

#include <type_traits>

#include "check.h"

using u8 = std::uint8_t;
using i8 = std::int8_t;
using u16 = std::uint16_t;
using i16 = std::int16_t;
using u32 = std::uint32_t;
using i32 = std::int32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;
using u16x2 = u16 __attribute__((ext_vector_type(2)));
using f16x2 = f16 __attribute__((ext_vector_type(2)));
using f32x2 = f32 __attribute__((ext_vector_type(2)));

#define GENERIC      \
  template <class T> \
  BOTH

template <class T>
constexpr int width = 8 * sizeof(T);

template <class T>
using Bits = std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>;

// The bits of a NaN are not defined.
GENERIC u64 bits_of(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(x);
  } else {
    return x != x ? 0 : __builtin_bit_cast(Bits<T>, x);
  }
}

// Small numbers, ordinary ones and any bits at all, in about equal parts.
GENERIC T input(u64 seed) {
  const u64 bits = scramble(seed);
  if constexpr (std::is_integral_v<T>) {
    return static_cast<i64>(bits) >> (bits & 64 ? bits & 63 : 0);
  } else {
    const T any = __builtin_bit_cast(T, static_cast<Bits<T>>(bits >> (64 - width<T>)));
    return bits & 1 && any == any ? any : T(f32(i32(bits) >> (bits >> 1 & 31)) / 65536);
  }
}

template <class To, class From>
BOTH To convert(From x) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    const f64 limit = static_cast<f64>(u64{1} << (width<To> - 1));
    return x < limit && x > (std::is_signed_v<To> ? -limit : 0) ? To(x) : To(1);
  } else if constexpr (std::is_same_v<To, f16>) {
    return To(f32(x));
  } else {
    return To(x);
  }
}

// Signed integers wrap: the kernels are compiled with -fwrapv.
GENERIC T add(T a, T b) { return a + b; }
GENERIC T subtract(T a, T b) { return a - b; }
GENERIC T multiply(T a, T b) { return a * b; }
GENERIC T least(T a, T b) { return a < b ? a : b; }
GENERIC T greatest(T a, T b) { return a > b ? a : b; }

GENERIC T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : a / b; }
GENERIC T modulo(T a, T b) { return b == 0 || b == T(-1) ? a : a % b; }
GENERIC T shift_left(T a, T b) { return bits_of(a) << (b & (width<T> - 1)); }
GENERIC T shift_right(T a, T b) { return a >> (b & (width<T> - 1)); }
GENERIC T rotate(T a, T b) { return shift_left(a, b) | T(bits_of(a) >> (-b & (width<T> - 1))); }
GENERIC T high_product(T a, T b) { return static_cast<unsigned __int128>(a) * b >> width<T>; }
GENERIC T ones(T a) { return __builtin_popcountll(bits_of(a)); }
GENERIC T leading_zeros(T a) { return a == 0 ? width<T> : __builtin_clzll(bits_of(a)); }
GENERIC T trailing_zeros(T a) { return a == 0 ? -1 : __builtin_ctzll(bits_of(a)); }
GENERIC T reversed(T a) { return __builtin_bitreverse64(a) >> (64 - width<T>); }
#if __clang_major__ == 22 && defined(__GFX11__) && !defined(__OPTIMIZE__)
// There __builtin_bswap64 copies each word with v_mov_b16, and so loses half of it on any GPU.
GENERIC T swapped(T a) {
  return (u64{__builtin_bswap32(a)} << 32 | __builtin_bswap32(u64(a) >> 32)) >> (64 - width<T>);
}
#else
GENERIC T swapped(T a) { return __builtin_bswap64(a) >> (64 - width<T>); }
#endif
GENERIC T saturated_sum(T a, T b) { return __builtin_elementwise_add_sat(a, b); }
GENERIC T saturated_difference(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }

GENERIC T fused(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
GENERIC T magnitude(T a) { return __builtin_elementwise_abs(a); }
GENERIC T rounded_down(T a) { return __builtin_elementwise_floor(a); }
GENERIC T rounded_to_even(T a) { return __builtin_elementwise_roundeven(a); }
GENERIC T truncated(T a) { return __builtin_elementwise_trunc(a); }

// Adding zero hides which of two zeros was chosen, which is not defined.
GENERIC T minimum(T a, T b) { return __builtin_elementwise_min(a, b) + T(0); }
GENERIC T maximum(T a, T b) { return __builtin_elementwise_max(a, b) + T(0); }

GENERIC __attribute__((noinline)) T called(T a) { return a; }

GENERIC void note(u64& hash, T value) { hash = (hash << 7 | hash >> 57) + bits_of(value); }
