// Vector conversions. Their mnemonics name the result's type, and then the source's.
#include <cmath>
#include <limits>

#include "isa/float_math.h"
#include "isa/lane_operation.h"

namespace isa {
namespace {

// Rounds towards zero and saturates. A NaN becomes 0.
template <class Integer>
Integer to_integer(f64 value) {
  constexpr f64 lowest = std::numeric_limits<Integer>::min();
  constexpr f64 highest = std::numeric_limits<Integer>::max();
  if (is_nan(value)) return 0;
  return static_cast<Integer>(value < lowest ? lowest : (value > highest ? highest : value));
}

// Maps -1 to 1, or 0 to 1, onto an integer's range.
template <class Integer>
Integer normalised(f64 value) {
  const f64 scaled = (value < -1 ? -1 : value) * std::numeric_limits<Integer>::max();
  return to_integer<Integer>(__builtin_roundeven(scaled));
}

f16 towards_zero(f32 value) {
  const auto rounded = static_cast<f16>(value);
  const bool grew = std::fabs(f32{rounded}) > std::fabs(value);
  return grew ? from_bits<f16>(to_bits(rounded) - 1) : rounded;
}

template <class Half>
u32 pack(Half low, Half high) {
  return to_bits(low) | u32{to_bits(high)} << 16;
}

u32 insert_byte(f32 value, u32 position, u32 word) {
  const unsigned shift = (position & 3) * 8;
  return (word & ~(0xffU << shift)) | u32{to_integer<u8>(__builtin_roundeven(value))} << shift;
}

template <class T>
constexpr NamedOperation to_32_bit_integers[] = {
    {"cvt_i32", [](T a) { return to_integer<i32>(a); }},
    {"cvt_u32", [](T a) { return to_integer<u32>(a); }},
};

template <class T>
constexpr NamedOperation to_normalised_pairs[] = {
    {"cvt_pknorm_i16", [](T a, T b) { return pack(normalised<i16>(a), normalised<i16>(b)); }},
    {"cvt_pknorm_u16", [](T a, T b) { return pack(normalised<u16>(a), normalised<u16>(b)); }},
};

template <class T, class Half>
constexpr NamedOperation from_32_bit_integer[] = {
    {"cvt_f32", [](T a) { return static_cast<f32>(a); }},
    {"cvt_f64", [](T a) { return static_cast<f64>(a); }},
    {std::is_signed_v<T> ? "cvt_pk_i16" : "cvt_pk_u16",
     [](T a, T b) { return pack(to_integer<Half>(a), to_integer<Half>(b)); }},
};

template <class T>
constexpr NamedOperation from_16_bit_integer[] = {
    {"cvt_f16", [](T a) { return static_cast<f16>(a); }},
    {std::is_signed_v<T> ? "cvt_i32" : "cvt_u32", [](T a) { return i32{a}; }},
};

constexpr NamedOperation from_f16[] = {
    {"cvt_f32", [](f16 a) { return f32{a}; }},
    {"cvt_i16", [](f16 a) { return to_integer<i16>(a); }},
    {"cvt_u16", [](f16 a) { return to_integer<u16>(a); }},
    {"cvt_norm_i16", [](f16 a) { return normalised<i16>(a); }},
    {"cvt_norm_u16", [](f16 a) { return normalised<u16>(a); }},
};

constexpr NamedOperation from_f32[] = {
    {"cvt_f16", [](f32 a) { return static_cast<f16>(a); }},
    {"cvt_f64", [](f32 a) { return f64{a}; }},
    {"cvt_flr_i32", [](f32 a) { return to_integer<i32>(std::floor(a)); }},
    {"cvt_rpi_i32", [](f32 a) { return to_integer<i32>(std::floor(a + 0.5)); }},
    {"cvt_pkrtz_f16", [](f32 a, f32 b) { return pack(towards_zero(a), towards_zero(b)); }},
    {"cvt_pk_i16", [](f32 a, f32 b) { return pack(to_integer<i16>(a), to_integer<i16>(b)); }},
    {"cvt_pk_u16", [](f32 a, f32 b) { return pack(to_integer<u16>(a), to_integer<u16>(b)); }},
    {"cvt_pk_u8", [](f32 a, u32 position, u32 word) { return insert_byte(a, position, word); }},
};

constexpr NamedOperation from_f64[] = {
    {"cvt_f32", [](f64 a) { return static_cast<f32>(a); }},
};

constexpr NamedOperation from_pieces[] = {
    {"cvt_f32_ubyte0", [](u32 a) { return static_cast<f32>(a & 0xff); }},
    {"cvt_f32_ubyte1", [](u32 a) { return static_cast<f32>(a >> 8 & 0xff); }},
    {"cvt_f32_ubyte2", [](u32 a) { return static_cast<f32>(a >> 16 & 0xff); }},
    {"cvt_f32_ubyte3", [](u32 a) { return static_cast<f32>(a >> 24); }},
    {"cvt_off_f32_i4", [](u32 a) { return static_cast<f32>(sign_extend(a, 4)) / 16; }},
};

}  // namespace

const LaneOperation* find_conversion(std::string_view name, Type type) {
  if (type == type_of<f16>) return find_operation(name, from_f16, to_normalised_pairs<f16>);
  if (type == type_of<f32>) {
    return find_operation(name, from_f32, to_32_bit_integers<f32>, to_normalised_pairs<f32>);
  }
  if (type == type_of<f64>) return find_operation(name, from_f64, to_32_bit_integers<f64>);
  if (type == type_of<u32>) return find_operation(name, from_32_bit_integer<u32, u16>);
  if (type == type_of<i32>) return find_operation(name, from_32_bit_integer<i32, i16>);
  if (type == type_of<u16>) return find_operation(name, from_16_bit_integer<u16>);
  if (type == type_of<i16>) return find_operation(name, from_16_bit_integer<i16>);
  return type == Type{} ? find_operation(name, from_pieces) : nullptr;
}

}  // namespace isa
