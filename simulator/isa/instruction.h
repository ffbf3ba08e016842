// A decoded instruction.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "isa/families.h"

namespace isa {

constexpr unsigned longest_instruction = 20;

struct Instruction {
  Action action;
  unsigned size = 0;  // 0 for bytes that are no instruction, where the pc stays.
  std::string text;
};

// Decodes the first instruction in at most `longest_instruction` bytes. Throws Unsupported if it is
// valid, but is not simulated.
Instruction decode(Chip chip, std::span<const std::byte> bytes);

// Throws the refusal of an instruction, given one that only has the reason.
[[noreturn]] void refuse(Chip chip, const std::string& text, const Unsupported& reason);

}  // namespace isa
