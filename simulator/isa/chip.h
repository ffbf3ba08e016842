// The chips whose instructions are simulated.
#pragma once

#include <cstdint>

namespace isa {

enum class Chip : std::uint8_t { gfx906, gfx90a, gfx1030 };
constexpr unsigned chip_count = 3;

// The chip's name, as LLVM spells it.
constexpr const char* name_of(Chip chip) {
  switch (chip) {
    case Chip::gfx906:
      return "gfx906";
    case Chip::gfx90a:
      return "gfx90a";
    case Chip::gfx1030:
      return "gfx1030";
  }
  return "";
}

// gfx906 and gfx90a are gfx9. Only gfx10 has waves of 32 lanes as well as 64.
constexpr bool is_gfx10(Chip chip) { return chip == Chip::gfx1030; }

}  // namespace isa
