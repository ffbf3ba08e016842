#include "isa/numbers.h"

#include <array>

#include "isa/unsupported.h"

namespace isa {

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
