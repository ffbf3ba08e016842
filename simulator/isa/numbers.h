// The kinds of number that instructions work on, and their bits.
#pragma once

#include <bit>
#include <type_traits>

#include "isa/soft_half.h"
#include "support/types.h"

namespace isa {

#ifdef __FLT16_MAX__
using f16 = _Float16;
#else
using f16 = SoftHalf;
#endif
using f32 = float;
using f64 = double;

constexpr unsigned word_size = sizeof(u32);

// The type of an operand, known at run time.
struct Type {
  enum class Kind : u8 { none, flag, unsigned_integer, signed_integer, floating };

  Kind kind = Kind::none;
  u8 bits = 0;

  [[nodiscard]] constexpr bool is_signed() const { return kind == Kind::signed_integer; }
  [[nodiscard]] constexpr bool is_float() const { return kind == Kind::floating; }
  constexpr bool operator==(const Type&) const = default;
};

template <class T>
constexpr bool is_float = std::is_floating_point_v<T> || std::is_same_v<T, f16>;

template <class T>
constexpr Type type_of = {std::is_same_v<T, bool> ? Type::Kind::flag
                          : is_float<T>           ? Type::Kind::floating
                          : std::is_signed_v<T>   ? Type::Kind::signed_integer
                                                  : Type::Kind::unsigned_integer,
                          sizeof(T) * 8};

template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>;

template <class T>
constexpr BitsOf<T> to_bits(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

template <class T>
constexpr T from_bits(u64 bits) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr u64 join(u32 low, u32 high) { return low | u64{high} << 32; }

constexpr bool bit(u64 value, unsigned number) { return (value >> number & 1) != 0; }

// The low bits of a value, as a signed number.
constexpr i64 sign_extend(u64 value, unsigned bits) {
  return bits == 0 ? 0 : static_cast<i64>(value << (64 - bits)) >> (64 - bits);
}

constexpr u64 reverse_bits(u64 value, unsigned bits) {
  value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
  value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
  value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(value) >> (64 - bits);
}

// The bit searches give all ones when they find nothing.
constexpr u32 lowest_one(u64 value) { return value == 0 ? ~0U : std::countr_zero(value); }

// Counted from the top of a number of `bits`.
constexpr u32 highest_one(u64 value, unsigned bits) {
  return value == 0 ? ~0U : std::countl_zero(value) - (64 - bits);
}

constexpr u32 highest_unlike_sign(i64 value, unsigned bits) {
  return highest_one(value < 0 ? ~value : value, bits);
}

// How two numbers compare. A condition is the set of orders for which it holds.
namespace order {
constexpr u32 less = 1;
constexpr u32 equal = 2;
constexpr u32 greater = 4;
constexpr u32 unordered = 8;
}  // namespace order

template <class T>
constexpr u32 order_of(T a, T b) {
  const u32 found = (a < b ? order::less : 0) | (a == b ? order::equal : 0) |  //
                    (a > b ? order::greater : 0);
  return found != 0 ? found : order::unordered;
}

}  // namespace isa
