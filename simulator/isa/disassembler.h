// LLVM's disassembler, reached through amd-comgr, which every HIP installation has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "isa/chip.h"

namespace isa {

struct Disassembly {
  std::string text;
  unsigned size = 0;
};

// The first instruction in some bytes, or nothing if they hold no valid one. The first call loads
// amd-comgr, and throws Unsupported if it cannot.
std::optional<Disassembly> disassemble(const Chip& chip, std::span<const std::byte> bytes);

}  // namespace isa
