// Tables whose rows have names.
#pragma once

#include <string_view>

namespace isa {

// The row with a name, or null.
template <class Table>
auto find_named(const Table& table, std::string_view name) -> decltype(&table[0]) {
  for (const auto& row : table) {
    if (row.name == name) return &row;
  }
  return nullptr;
}

}  // namespace isa
