// An instruction's operand, read from LLVM's text.
#pragma once

#include <optional>
#include <string_view>

#include "isa/numbers.h"

namespace isa {

struct Operand {
  enum class Kind : u8 {
    none,  // "off" or "null": reads as 0, and drops what is written.
    constant,
    scalar,
    vector,
    accumulator,
    lds_base,
    lds_limit,
    scratch_base,
    scratch_limit,
    scc,
    vccz,
    execz,
  };

  Kind kind = Kind::none;
  bool negate = false;
  bool absolute = false;
  bool sign_extend = false;
  bool high_half = false;  // Of a vector register, as in v1.h.
  u16 number = 0;          // Of the first register.
  u16 count = 1;           // Of registers.
  u64 value = 0;           // Of a constant.

  static Operand scalar(u16 number, u16 count = 1) {
    return {.kind = Kind::scalar, .number = number, .count = count};
  }
  static Operand constant(u64 value) { return {.kind = Kind::constant, .value = value}; }

  [[nodiscard]] bool is_none() const { return kind == Kind::none; }
  [[nodiscard]] bool has_lanes() const { return kind == Kind::vector || kind == Kind::accumulator; }
  [[nodiscard]] bool is_modified() const { return negate || absolute || sign_extend; }

  // Some of the registers of a range.
  [[nodiscard]] Operand part(unsigned first, unsigned length) const {
    Operand some = *this;
    some.number = static_cast<u16>(number + first);
    some.count = static_cast<u16>(length);
    return some;
  }
};

// The type decides what bits a constant has. Throws Unsupported for an unknown operand.
Operand parse_operand(std::string_view text, Type type);

// A decimal or hexadecimal number, with or without a minus sign.
std::optional<i64> parse_integer(std::string_view text);

// These remove an end of a text if it is there, and say whether it was.
bool remove_prefix(std::string_view& text, std::string_view prefix);
bool remove_suffix(std::string_view& text, std::string_view suffix);

}  // namespace isa
