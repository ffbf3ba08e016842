#include "isa/operand.h"

#include <charconv>
#include <string>

#include "isa/chip.h"
#include "isa/wave.h"

namespace isa {
namespace {

using Kind = Operand::Kind;

bool unwrap(std::string_view& text, std::string_view open, std::string_view close) {
  return text.ends_with(close) && remove_prefix(text, open) && remove_suffix(text, close);
}

std::optional<Operand> parse_named(std::string_view text) {
  struct Special {
    std::string_view name;
    Kind kind;
  };
  for (const auto& [name, kind] : {Special{"off", Kind::none},
                                   {"null", Kind::none},
                                   {"src_shared_base", Kind::lds_base},
                                   {"src_shared_limit", Kind::lds_limit},
                                   {"src_private_base", Kind::scratch_base},
                                   {"src_private_limit", Kind::scratch_limit},
                                   {"src_scc", Kind::scc},
                                   {"src_vccz", Kind::vccz},
                                   {"src_execz", Kind::execz}}) {
    if (text == name) return Operand{.kind = kind};
  }
  if (text == "m0") return Operand::scalar(sgpr::m0);

  struct Pair {
    std::string_view name;
    u16 number;
  };
  const bool high = remove_suffix(text, "_hi");
  const bool half = high || remove_suffix(text, "_lo");
  for (const auto& [name, number] : {Pair{"vcc", sgpr::vcc},
                                     {"exec", sgpr::exec},
                                     {"flat_scratch", sgpr::flat_scratch},
                                     {"xnack_mask", sgpr::xnack_mask}}) {
    if (text == name) return Operand::scalar(number).part(high ? 1 : 0, half ? 1 : 2);
  }
  return std::nullopt;
}

// Such as v3 or s[4:7].
std::optional<Operand> parse_registers(std::string_view text) {
  Operand file;
  if (remove_prefix(text, "ttmp")) {
    file = Operand::scalar(sgpr::ttmp0);
  } else if (remove_prefix(text, "s")) {
    file.kind = Kind::scalar;
  } else if (remove_prefix(text, "v")) {
    file.kind = Kind::vector;
  } else if (remove_prefix(text, "a")) {
    file.kind = Kind::accumulator;
  } else {
    return std::nullopt;
  }
  const std::size_t colon = unwrap(text, "[", "]") ? text.find(':') : std::string_view::npos;
  const auto first = parse_integer(text.substr(0, colon));
  const auto last = colon == std::string_view::npos ? first : parse_integer(text.substr(colon + 1));
  if (!first || !last) return std::nullopt;
  return file.part(*first, *last - *first + 1);
}

// LLVM writes an inline integer in decimal, and a literal of 32 bits in hexadecimal.
std::optional<Operand> parse_constant(std::string_view text, Type type) {
  unwrap(text, "lit(", ")");
  if (const auto integer = parse_integer(text)) {
    if (!text.starts_with("0x")) return Operand::constant(*integer);
    const u64 literal = *integer & low_bits(32);
    if (type == type_of<f64>) return Operand::constant(literal << 32);
    return Operand::constant(type == type_of<i64> ? sign_extend(literal, 32) : literal);
  }
  f64 real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  if (type.bits == 64) return Operand::constant(to_bits(real));
  if (type == type_of<f16>) return Operand::constant(to_bits(static_cast<f16>(real)));
  return Operand::constant(to_bits(static_cast<f32>(real)));
}

}  // namespace

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::optional<i64> parse_integer(std::string_view text) {
  const bool negative = remove_prefix(text, "-");
  const int base = remove_prefix(text, "0x") ? 16 : 10;
  u64 value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return static_cast<i64>(negative ? -value : value);
}

Operand parse_operand(std::string_view text, Type type) {
  if (const auto constant = parse_constant(text, type)) return *constant;

  std::string_view bare = text;
  const bool sign_extend = unwrap(bare, "sext(", ")");
  const bool negate = unwrap(bare, "neg(", ")") || remove_prefix(bare, "-");
  const bool absolute = unwrap(bare, "|", "|");
  const bool high_half = remove_suffix(bare, ".h");
  remove_suffix(bare, ".l");
  auto operand = parse_registers(bare);
  if (!operand) operand = parse_named(bare);
  if (!operand) operand = parse_constant(bare, type);
  if (!operand) throw Unsupported("its operand " + std::string(text) + " is unknown");
  operand->sign_extend = sign_extend;
  operand->high_half = high_half;
  operand->negate = negate;
  operand->absolute = absolute;
  return *operand;
}

}  // namespace isa
