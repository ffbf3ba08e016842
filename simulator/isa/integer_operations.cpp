// Vector operations on integers and bits.
#include <limits>

#include "isa/lane_operation.h"

namespace isa {
namespace {

template <class T>
T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T greatest(T a, T b) {
  return a < b ? b : a;
}

template <class T>
T saturate(i64 value) {
  return static_cast<T>(least<i64>(greatest<i64>(value, std::numeric_limits<T>::min()),
                                   std::numeric_limits<T>::max()));
}

// The low 24 bits, widened as T's sign says.
template <class T>
T low24(T value) {
  return static_cast<T>(static_cast<u32>(value) << 8) >> 8;
}

template <class T>
i64 product24(T a, T b) {
  return i64{low24(a)} * low24(b);
}

template <class T>
T extract_field(T value, u32 offset, u32 width) {
  const u32 unused = (32 - width) & 31;
  const T field = static_cast<T>(static_cast<u32>(value >> (offset & 31)) << unused) >> unused;
  return (width & 31) == 0 ? 0 : field;
}

// The sum of the products of two words' pieces.
i64 mixed_dot(u32 a, u32 b, unsigned bits, u32 signs) {
  const auto piece = [bits](u32 word, bool is_signed) -> i64 {
    return is_signed ? sign_extend(word, bits) : static_cast<i64>(word & low_bits(bits));
  };
  i64 sum = 0;
  for (unsigned shift = 0; shift < 32; shift += bits) {
    sum += piece(a >> shift, bit(signs, 0)) * piece(b >> shift, bit(signs, 1));
  }
  return sum;
}

template <class T>
i64 dot(u32 a, u32 b, unsigned bits) {
  return mixed_dot(a, b, bits, std::is_signed_v<T> ? 3 : 0);
}

// The sum of the absolute differences of two words' pieces. A masked one skips b's zeros.
u32 differences(u32 a, u32 b, unsigned bits, bool masked = false) {
  u32 sum = 0;
  for (unsigned shift = 0; shift < 32; shift += bits) {
    const u32 x = a >> shift & low_bits(bits);
    const u32 y = b >> shift & low_bits(bits);
    if (!masked || y != 0) sum += greatest(x, y) - least(x, y);
  }
  return sum;
}

u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  const u64 bytes = join(low, high);
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u32 selector = selectors >> shift & 0xff;
    // 8 to 11 copy the sign of a half word, 12 is zero, and the rest are all ones.
    const bool ones = selector > 12 || (selector / 4 == 2 && bit(bytes, selector % 4 * 16 + 15));
    const u32 byte = selector < 8 ? bytes >> selector * 8 & 0xff : (ones ? 0xff : 0);
    result |= byte << shift;
  }
  return result;
}

u32 average_bytes(u32 a, u32 b, u32 rounding) {
  return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & rounding & 0x01010101);
}

// Each index into an array goes through this.
[[gnu::always_inline]] inline Halves shift_left(u32 count, Halves a) {
  const u32 within = count & 31;
  const u32 low = a.low << within;
  const u32 high = a.high << within | a.low >> 1 >> (31 - within);
  const u32 far = (count & 32) != 0 ? ~0U : 0;
  return {low & ~far, (high & ~far) | (low & far)};
}

Flagged<u32> add_with_carry(u32 a, u32 b, bool carry) {
  const u32 sum = a + b + u32{carry};
  return {sum, ((a & b) | ((a | b) & ~sum)) >> 31 != 0};
}

Flagged<u32> subtract_with_borrow(u32 a, u32 b, bool borrow) {
  const u32 difference = a - b - u32{borrow};
  return {difference, ((~a & b) | ((~a | b) & difference)) >> 31 != 0};
}

// The flag is bit 64 of the exact result.
template <class Wide>
Flagged<u64> add_wide(Wide product, Wide addend) {
  const u64 a = product;
  const u64 b = addend;
  const u64 sum = a + b;
  const u64 carries = (a & b) | ((a | b) & ~sum);
  return {sum, (std::is_signed_v<Wide> ? carries ^ a ^ b : carries) >> 63 != 0};
}

u32 count_below(u32 mask, i32 lane) { return std::popcount(mask & low_bits(greatest(lane, 0))); }

template <class T>
T shift_right(u32 count, T value) {
  return static_cast<T>(value >> (count & (sizeof(T) * 8 - 1)));
}

// These wrap, so that they are the same for either sign.
template <class T>
constexpr NamedOperation wrapping[] = {
    {"add", [](T a, T b) { return static_cast<T>(a + b); }},
    {"sub", [](T a, T b) { return static_cast<T>(a - b); }},
    {"mul_lo", [](T a, T b) { return static_cast<T>(u32{a} * b); }},
};

template <class T>
constexpr NamedOperation ordering[] = {
    comparison<T>,
    {"min", [](T a, T b) { return least(a, b); }},
    {"max", [](T a, T b) { return greatest(a, b); }},
    {"min3", [](T a, T b, T c) { return least(least(a, b), c); }},
    {"max3", [](T a, T b, T c) { return greatest(greatest(a, b), c); }},
    {"minmax", [](T a, T b, T c) { return greatest(least(a, b), c); }},
    {"maxmin", [](T a, T b, T c) { return least(greatest(a, b), c); }},
    {"med3", [](T a, T b, T c) { return greatest(least(a, b), least(greatest(a, b), c)); }},
};

template <class T>
constexpr NamedOperation bitwise[] = {
    {"mov", [](T a) { return a; }},
    {"cndmask", [](T a, T b, bool second) { return second ? b : a; }},
    {"not", [](T a) { return static_cast<T>(~a); }},
    {"and", [](T a, T b) { return static_cast<T>(a & b); }},
    {"or", [](T a, T b) { return static_cast<T>(a | b); }},
    {"xor", [](T a, T b) { return static_cast<T>(a ^ b); }},
};

constexpr NamedOperation only_16[] = {
    {"mad", [](u16 a, u16 b, u16 c) { return static_cast<u16>(u32{a} * b + c); }},
    {"lshlrev", [](u16 count, u16 a) { return static_cast<u16>(a << (count & 15)); }},
    {"lshrrev", [](u16 count, u16 a) { return shift_right(count, a); }},
    {"ashrrev", [](u16 count, i16 a) { return shift_right(count, a); }},
    {"mad_u32", [](u16 a, u16 b, u32 c) { return u32{a} * b + c; }},
    {"mad_i32", [](i16 a, i16 b, u32 c) { return a * b + c; }},
    {"dot2_u32", [](u16 a, u16 b, u16 c, u16 d, u32 sum) { return u32{a} * b + u32{c} * d + sum; }},
    {"dot2_i32", [](i16 a, i16 b, i16 c, i16 d, u32 sum) { return sum + a * b + c * d; }},
};

constexpr NamedOperation only_unsigned_32[] = {
    {"add_co", [](u32 a, u32 b) { return add_with_carry(a, b, false); }},
    {"sub_co", [](u32 a, u32 b) { return subtract_with_borrow(a, b, false); }},
    {"addc_co", [](u32 a, u32 b, bool carry) { return add_with_carry(a, b, carry); }},
    {"subb_co", [](u32 a, u32 b, bool borrow) { return subtract_with_borrow(a, b, borrow); }},
    {"add3", [](u32 a, u32 b, u32 c) { return a + b + c; }},
    {"xad", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; }},
    {"lshl_add", [](u32 a, u32 count, u32 c) { return (a << (count & 31)) + c; }},
    {"add_lshl", [](u32 a, u32 b, u32 count) { return (a + b) << (count & 31); }},
    {"mul_hi", [](u32 a, u32 b) { return static_cast<u32>(u64{a} * b >> 32); }},
    {"mad_u64", [](u32 a, u32 b, u64 c) { return add_wide(u64{a} * b, c); }},
    {"sad", [](u32 a, u32 b, u32 c) { return greatest(a, b) - least(a, b) + c; }},
    {"xnor", [](u32 a, u32 b) { return ~(a ^ b); }},
    {"or3", [](u32 a, u32 b, u32 c) { return a | b | c; }},
    {"xor3", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; }},
    {"and_or", [](u32 a, u32 b, u32 c) { return (a & b) | c; }},
    {"lshl_or", [](u32 a, u32 count, u32 c) { return a << (count & 31) | c; }},
    {"lshlrev", [](u32 count, u32 a) { return a << (count & 31); }},
    {"lshrrev", [](u32 count, u32 a) { return shift_right(count, a); }},
    {"bfe", [](u32 a, u32 offset, u32 width) { return extract_field(a, offset, width); }},
    {"bfi", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); }},
    {"bfm", [](u32 width, u32 offset) { return ((1U << (width & 31)) - 1) << (offset & 31); }},
    {"bfrev", [](u32 a) { return static_cast<u32>(reverse_bits(a, 32)); }},
    {"alignbit", [](u32 a, u32 b, u32 n) { return static_cast<u32>(join(b, a) >> (n & 31)); }},
    {"alignbyte", [](u32 a, u32 b, u32 n) { return static_cast<u32>(join(b, a) >> (n & 3) * 8); }},
    {"perm", [](u32 a, u32 b, u32 selectors) { return permute_bytes(a, b, selectors); }},
    {"ffbl", [](u32 a) { return lowest_one(a); }},
    {"ffbh", [](u32 a) { return highest_one(a, 32); }},
    {"bcnt_u32", [](u32 a, u32 sum) { return sum + std::popcount(a); }},
    {"mbcnt_lo_u32", [](u32 a, u32 sum, i32 lane) { return sum + count_below(a, lane); },
     trait::reads_lane},
    {"mbcnt_hi_u32", [](u32 a, u32 sum, i32 lane) { return sum + count_below(a, lane - 32); },
     trait::reads_lane},
};

constexpr NamedOperation only_signed_32[] = {
    {"mul_hi", [](i32 a, i32 b) { return static_cast<i32>(i64{a} * b >> 32); }},
    {"mad_i64", [](i32 a, i32 b, i64 c) { return add_wide(i64{a} * b, c); }},
    {"ashrrev", [](u32 count, i32 a) { return shift_right(count, a); }},
    {"bfe", [](i32 a, u32 offset, u32 width) { return extract_field(a, offset, width); }},
    {"ffbh", [](i32 a) { return highest_unlike_sign(a, 32); }},
};

constexpr NamedOperation only_unsigned_64[] = {
    comparison<u64>,
    {"mov", [](u64 a) { return a; }},
    {"lshl_add", [](u64 a, u32 count, u64 c) { return (a << (count & 7)) + c; }},
    {"lshlrev", [](u32 count, Halves a) { return shift_left(count, a); }},
    {"lshrrev", [](u32 count, u64 a) { return shift_right(count, a); }},
};

constexpr NamedOperation only_signed_64[] = {
    comparison<i64>,
    {"ashrrev", [](u32 count, i64 a) { return shift_right(count, a); }},
};

// Their names keep their last type, which is that of a word's pieces.
constexpr NamedOperation on_pieces[] = {
    {"mul_u32_u24", [](u32 a, u32 b) { return low24(a) * low24(b); }},
    {"mul_i32_i24", [](i32 a, i32 b) { return static_cast<u32>(product24(a, b)); }},
    {"mul_hi_u32_u24", [](u32 a, u32 b) { return static_cast<u32>(product24(a, b) >> 32); }},
    {"mul_hi_i32_i24", [](i32 a, i32 b) { return static_cast<u32>(product24(a, b) >> 32); }},
    {"mad_u32_u24", [](u32 a, u32 b, u32 c) { return low24(a) * low24(b) + c; }},
    {"mad_i32_i24", [](i32 a, i32 b, u32 c) { return static_cast<u32>(product24(a, b)) + c; }},
    {"dot4_u32_u8", [](u32 a, u32 b, u32 c) { return static_cast<u32>(dot<u32>(a, b, 8)) + c; }},
    {"dot4_i32_i8", [](u32 a, u32 b, u32 c) { return static_cast<u32>(dot<i32>(a, b, 8)) + c; }},
    {"dot8_u32_u4", [](u32 a, u32 b, u32 c) { return static_cast<u32>(dot<u32>(a, b, 4)) + c; }},
    {"dot8_i32_i4", [](u32 a, u32 b, u32 c) { return static_cast<u32>(dot<i32>(a, b, 4)) + c; }},
    {"dot4_i32_iu8",
     [](u32 a, u32 b, u32 c, u32 signs) { return static_cast<u32>(mixed_dot(a, b, 8, signs)) + c; },
     trait::reads_signs},
    {"dot8_i32_iu4",
     [](u32 a, u32 b, u32 c, u32 signs) { return static_cast<u32>(mixed_dot(a, b, 4, signs)) + c; },
     trait::reads_signs},
    {"sad_u8", [](u32 a, u32 b, u32 c) { return differences(a, b, 8) + c; }},
    {"sad_hi_u8", [](u32 a, u32 b, u32 c) { return (differences(a, b, 8) << 16) + c; }},
    {"msad_u8", [](u32 a, u32 b, u32 c) { return differences(a, b, 8, true) + c; }},
    {"lerp_u8", [](u32 a, u32 b, u32 rounding) { return average_bytes(a, b, rounding); }},
};

constexpr NamedOperation on_halves[] = {
    {"sat_pk_u8",
     [](u32 a) {
       return static_cast<u16>(saturate<u8>(sign_extend(a, 16)) |
                               saturate<u8>(sign_extend(a >> 16, 16)) << 8);
     }},
    {"sad", [](u32 a, u32 b, u32 c) { return differences(a, b, 16) + c; }},
};

template <class T>
constexpr NamedOperation saturating[] = {
    {"add", [](T a, T b) { return saturate<T>(i64{a} + b); }},
    {"sub", [](T a, T b) { return saturate<T>(i64{a} - b); }},
};

template <class T, class Wide>
constexpr NamedOperation saturating_16[] = {
    {"mad", [](T a, T b, T c) { return saturate<T>(i64{a} * b + c); }},
    {std::is_signed_v<T> ? "dot2_i32" : "dot2_u32",
     [](T a, T b, T c, T d, Wide sum) { return saturate<Wide>(i64{a} * b + i64{c} * d + sum); }},
};

constexpr NamedOperation saturating_on_pieces[] = {
    {"mad_u32_u24", [](u32 a, u32 b, u32 c) { return saturate<u32>(product24(a, b) + c); }},
    {"mad_i32_i24", [](i32 a, i32 b, i32 c) { return saturate<i32>(product24(a, b) + c); }},
    {"dot4_u32_u8", [](u32 a, u32 b, u32 c) { return saturate<u32>(dot<u32>(a, b, 8) + c); }},
    {"dot4_i32_i8", [](u32 a, u32 b, i32 c) { return saturate<i32>(dot<i32>(a, b, 8) + c); }},
    {"dot8_u32_u4", [](u32 a, u32 b, u32 c) { return saturate<u32>(dot<u32>(a, b, 4) + c); }},
    {"dot8_i32_i4", [](u32 a, u32 b, i32 c) { return saturate<i32>(dot<i32>(a, b, 4) + c); }},
    {"dot4_i32_iu8",
     [](u32 a, u32 b, i32 c, u32 signs) { return saturate<i32>(mixed_dot(a, b, 8, signs) + c); }},
    {"dot8_i32_iu4",
     [](u32 a, u32 b, i32 c, u32 signs) { return saturate<i32>(mixed_dot(a, b, 4, signs) + c); }},
};

}  // namespace

const LaneOperation* find_integer_operation(std::string_view name, Type type) {
  if (type == type_of<u32>) {
    return find_operation(name, only_unsigned_32, bitwise<u32>, wrapping<u32>, ordering<u32>);
  }
  if (type == type_of<i32>)
    return find_operation(name, only_signed_32, wrapping<u32>, ordering<i32>);
  if (type == type_of<u16>) {
    return find_operation(name, only_16, on_halves, bitwise<u16>, wrapping<u16>, ordering<u16>);
  }
  if (type == type_of<i16>)
    return find_operation(name, only_16, on_halves, wrapping<u16>, ordering<i16>);
  if (type == type_of<u64>) return find_operation(name, only_unsigned_64);
  if (type == type_of<i64>) return find_operation(name, only_signed_64);
  return type == Type{} ? find_operation(name, on_pieces) : nullptr;
}

const LaneOperation* find_saturating_operation(std::string_view name, Type type) {
  if (type == type_of<u32>) return find_operation(name, saturating<u32>);
  if (type == type_of<i32>) return find_operation(name, saturating<i32>);
  if (type == type_of<u16>) return find_operation(name, saturating<u16>, saturating_16<u16, u32>);
  if (type == type_of<i16>) return find_operation(name, saturating<i16>, saturating_16<i16, i32>);
  return type == Type{} ? find_operation(name, saturating_on_pieces) : nullptr;
}

}  // namespace isa
