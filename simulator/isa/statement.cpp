#include "isa/statement.h"

#include <array>
#include <string>

namespace isa {
namespace {

// Removes the first word of a text, and the spaces after it. Brackets may hold commas and spaces.
std::string_view remove_word(std::string_view& text) {
  std::size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char letter = text[end];
    if (letter == '(' || letter == '[') ++depth;
    if (letter == ')' || letter == ']') --depth;
    if (depth == 0 && (letter == ' ' || letter == ',')) break;
  }
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(end);
  while (remove_prefix(text, " ")) {
  }
  return word;
}

i64 number_in(std::string_view modifier, std::string_view text) {
  if (const auto number = parse_integer(text)) return *number;
  throw Unsupported("the value of its modifier " + std::string(modifier) + " is unknown");
}

// Its kind is none for any other suffix, those of a word's pieces included, such as "u24".
Type type_named(std::string_view suffix) {
  constexpr std::array<std::string_view, 3> widths = {"16", "32", "64"};
  for (unsigned i = 0; i < widths.size() && !suffix.empty(); ++i) {
    if (suffix.substr(1) != widths[i]) continue;
    const auto bits = static_cast<u8>(16U << i);
    if (suffix[0] == 'b' || suffix[0] == 'u') return {Type::Kind::unsigned_integer, bits};
    if (suffix[0] == 'i') return {Type::Kind::signed_integer, bits};
    if (suffix[0] == 'f') return {Type::Kind::floating, bits};
  }
  return {};
}

}  // namespace

Statement::Statement(const Chip& chip, std::string_view text, std::span<const u32> encoding)
    : chip_(chip), immediate_(static_cast<u16>(encoding.front())), mnemonic_(remove_word(text)) {
  const bool has_extra_word = encoding.size() > (mnemonic_.ends_with("_e32") ? 1 : 2);
  if (has_extra_word && !mnemonic_.ends_with("_dpp")) literal_ = encoding.back();
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) {
    remove_suffix(mnemonic_, suffix);
  }
  if (!text.empty()) operands_.push_back(remove_word(text));
  while (!text.empty()) {
    auto& words = remove_prefix(text, ", ") || remove_prefix(text, ",") ? operands_ : modifiers_;
    words.push_back(remove_word(text));
  }
}

std::string_view Statement::next_operand() {
  if (operands_left() == 0) throw Unsupported("it has too few operands");
  return operands_[next_operand_++];
}

Operand Statement::take_operand(Type type) {
  const Operand operand = take_modified_operand(type);
  if (operand.is_modified() || operand.high_half)
    throw Unsupported("one of its operands has an unknown modifier");
  return operand;
}

Operand Statement::take_modified_operand(Type type) {
  const std::string_view text = next_operand();
  Operand operand = parse_operand(text, type);
  // LLVM spells a literal as an inline constant of 32 bits if it has the same bits, although for
  // two f16 or an f64 it means something else.
  if (operand.kind == Operand::Kind::constant && type.is_float() &&
      literal_ == parse_operand(text, type_of<f32>).value) {
    operand.value = u64{*literal_} << (type.bits == 64 ? 32 : 0);
  }
  return operand;
}

u16 Statement::take_immediate() {
  next_operand();
  return immediate_;
}

std::optional<std::string_view> Statement::take_modifier(std::string_view name) {
  for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
    std::string_view value = *modifier;
    if (remove_prefix(value, name) && (value.empty() || remove_prefix(value, ":"))) {
      modifiers_.erase(modifier);
      return value;
    }
  }
  return std::nullopt;
}

std::optional<i64> Statement::take_number(std::string_view name) {
  const auto value = take_modifier(name);
  if (!value) return std::nullopt;
  return number_in(name, *value);
}

std::vector<unsigned> Statement::take_list(std::string_view name) {
  std::string_view rest = take_modifier(name).value_or("");
  remove_suffix(rest, "]");
  std::vector<unsigned> items;
  while (!rest.empty()) {
    rest.remove_prefix(1);  // The bracket or the comma.
    items.push_back(number_in(name, remove_word(rest)));
  }
  return items;
}

unsigned Statement::take_bits(std::string_view name, unsigned otherwise) {
  const std::vector<unsigned> items = take_list(name);
  unsigned bits = 0;
  for (std::size_t i = 0; i < items.size(); ++i) bits |= items[i] << i;
  return items.empty() ? otherwise : bits;
}

void Statement::take_cache_policy() {
  for (const std::string_view name :
       {"glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope"})
    take_flag(name);
}

bool Statement::take_atomic_return() {
  return take_flag("glc") || take_flag("sc0") ||
         take_modifier("th").value_or("").ends_with("RETURN");
}

void Statement::take_everything() {
  next_operand_ = operands_.size();
  modifiers_.clear();
}

void Statement::check_all_taken() const {
  if (operands_left() != 0) {
    throw Unsupported("its operand " + std::string(operands_[next_operand_]) + " is not expected");
  }
  if (!modifiers_.empty()) {
    throw Unsupported("its modifier " + std::string(modifiers_.front()) + " is unknown");
  }
}

Type remove_type(std::string_view& mnemonic) {
  const std::size_t last = mnemonic.rfind('_');
  if (last == std::string_view::npos) return {};
  const Type type = type_named(mnemonic.substr(last + 1));
  if (type != Type{}) mnemonic = mnemonic.substr(0, last);
  return type;
}

u32 condition_named(std::string_view name) {
  // Each name stands at the index that is its set of orders.
  constexpr std::array<std::string_view, 16> conditions = {"f",   "lt",  "eq",  "le",  "gt",  "lg",
                                                           "ge",  "o",   "u",   "nge", "nlg", "ngt",
                                                           "nle", "neq", "nlt", "tru"};
  if (name == "ne") name = "lg";
  if (name == "t") name = "tru";
  for (u32 orders = 0; orders < conditions.size(); ++orders) {
    if (conditions[orders] == name) return orders;
  }
  throw Unsupported("its condition is unknown");
}

}  // namespace isa
