// A process's code, decoded as it is first reached.
#pragma once

#include <array>
#include <string>
#include <unordered_map>

#include "isa/host.h"
#include "isa/instruction.h"

namespace isa {

class Code {
 public:
  Code(Chip chip, Memory& memory) : chip_(chip), memory_(memory) {}

  // Null if the address cannot be read. An instruction lives as long as this does.
  const Instruction* at(u64 pc) {
    if (current_ == nullptr || pc - current_->address >= block_size) {
      current_ = read_block(pc - pc % block_size);
      if (current_ == nullptr) return nullptr;
    }
    const std::size_t word = pc % block_size / word_size;
    const Instruction*& instruction = current_->instructions[word];
    if (instruction == nullptr) instruction = &decoded(current_->from(word));
    return instruction;
  }

  // Makes each block be read again before its next use.
  void invalidate() {
    ++generation_;
    current_ = nullptr;
  }

 private:
  static constexpr unsigned block_size = 256;

  // With room for an instruction that begins in the block's last word.
  using Bytes = std::array<std::byte, block_size + longest_instruction - word_size>;

  struct Block {
    u64 address = 0;
    u64 generation = 0;
    Bytes bytes{};
    std::array<const Instruction*, block_size / word_size> instructions{};

    [[nodiscard]] std::span<const std::byte> from(std::size_t word) const {
      return std::span(bytes).subspan(word * word_size, longest_instruction);
    }
  };

  Block* read_block(u64 address);
  const Instruction& decoded(std::span<const std::byte> bytes);

  Chip chip_;
  Memory& memory_;
  u64 generation_ = 1;
  Block* current_ = nullptr;
  std::unordered_map<u64, Block> blocks_;
  std::unordered_map<std::string, Instruction> by_encoding_;
};

}  // namespace isa
