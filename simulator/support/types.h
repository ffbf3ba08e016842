// Integer types named as the kernel names them, bit fields, and look-up in tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

constexpr u64 kibibyte = 1024;
constexpr u64 gibibyte = kibibyte * kibibyte * kibibyte;
constexpr u64 page_size = 4 * kibibyte;

constexpr u64 divide_up(u64 value, u64 unit) { return (value + unit - 1) / unit; }
constexpr u64 round_up(u64 value, u64 unit) { return divide_up(value, unit) * unit; }

constexpr u32 low_half(u64 value) { return static_cast<u32>(value); }
constexpr u32 high_half(u64 value) { return static_cast<u32>(value >> 32); }
constexpr u64 join_halves(u32 low, u32 high) { return u64{high} << 32 | low; }

// A range of bits in a register.
struct Field {
  unsigned first;
  unsigned width = 1;

  // The field's value in a register.
  [[nodiscard]] constexpr u32 of(u32 word) const { return word >> first & mask(); }
  // A register with only this field set.
  [[nodiscard]] constexpr u32 with(u64 value) const { return (low_half(value) & mask()) << first; }
  [[nodiscard]] constexpr u32 mask() const { return low_half((u64{1} << width) - 1); }
};

// The row of a table that has a name, or null.
template <class Table>
constexpr auto find_named(const Table& table, std::string_view name) -> decltype(&table[0]) {
  for (const auto& row : table) {
    if (row.name == name) return &row;
  }
  return nullptr;
}
