// A decoded instruction, and the families of instructions that turn statements into actions.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "isa/context.h"
#include "isa/shortcut.h"
#include "isa/statement.h"

namespace isa {

constexpr unsigned longest_instruction = 20;

// Executes an instruction. The wave's pc is already that of the next one.
using Action = std::function<void(Context&)>;

struct Instruction {
  unsigned size = 0;  // 0 for bytes that are no instruction, where the pc stays.
  Shortcut shortcut;
  Action action;
  std::string text;
};

// Decodes the first instruction in at most `longest_instruction` bytes. Throws Unsupported if it is
// valid, but is not simulated.
Instruction decode(const Chip& chip, std::span<const std::byte> bytes);

// Throws the refusal of an instruction, given one that only has the reason.
[[noreturn]] void refuse(const Chip& chip, const std::string& text, const Unsupported& reason);

bool does_nothing(std::string_view mnemonic);

// Each returns an empty action for a mnemonic of another family, and then has taken nothing.
Action translate_control(Statement& statement);
Action translate_hardware_register(Statement& statement);
Action translate_scalar_alu(Statement& statement);
Action translate_scalar_memory(Statement& statement);
Action translate_vector_alu(Statement& statement);
Action translate_cross_lane(Statement& statement);
Action translate_vector_memory(Statement& statement);
Action translate_lds(Statement& statement);
Action translate_global_wave_sync(Statement& statement);

}  // namespace isa
