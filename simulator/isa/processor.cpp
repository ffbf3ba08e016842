#include "isa/processor.h"

#include <array>
#include <string>
#include <unordered_map>
#include <utility>

#include "isa/instruction.h"
#include "isa/late_trap.h"

namespace isa {

// A process's code, decoded as it is first reached.
class Code {
 public:
  Code(const Chip& chip, Memory& memory) : chip_(chip), memory_(memory) {}

  // Null if the address cannot be read. An instruction lives as long as this does.
  const Instruction* at(u64 pc) {
    Block* block = block_at(pc);
    if (block == nullptr) return nullptr;
    return slot_at(*block, pc % block_size).instruction;
  }

  // Runs at most `most` instructions, for as long as one simply follows another. Adds their number
  // to `count`, and returns the last.
  const Instruction* run_straight(Context& context, u64 most, u64& count);

  // Makes each block be read again before its next use.
  void invalidate() {
    ++generation_;
    recent_ = {};
  }

 private:
  static constexpr unsigned block_size = 256;

  // With room for an instruction that begins in the block's last word.
  using Bytes = std::array<std::byte, block_size + longest_instruction - word_size>;

  // It repeats what each step needs, which spares following the pointer.
  struct Slot {
    const Instruction* instruction = nullptr;
    unsigned size = 0;
    Shortcut shortcut;
  };

  struct Block {
    u64 address = 0;
    u64 generation = 0;
    Bytes bytes{};
    std::array<Slot, block_size / word_size> slots{};

    [[nodiscard]] std::span<const std::byte> from(std::size_t word) const {
      return std::span(bytes).subspan(word * word_size, longest_instruction);
    }
  };

  Block* block_at(u64 pc) {
    Block*& block = recent_[pc / block_size % recent_.size()];
    if (block == nullptr || pc - block->address >= block_size)
      block = read_block(pc - pc % block_size);
    return block;
  }

  const Slot& slot_at(Block& block, u64 offset) {
    Slot& slot = block.slots[offset / word_size];
    if (slot.instruction == nullptr) [[unlikely]] {
      const Instruction& instruction = decoded(block.from(offset / word_size));
      slot = {&instruction, instruction.size, instruction.shortcut};
    }
    return slot;
  }

  Block* read_block(u64 address);
  const Instruction& decoded(std::span<const std::byte> bytes);

  const Chip& chip_;
  Memory& memory_;
  u64 generation_ = 1;
  std::array<Block*, 32> recent_{};
  std::unordered_map<u64, Block> blocks_;
  std::unordered_map<std::string, Instruction> by_encoding_;
};

Code::Block* Code::read_block(u64 address) {
  Block& block = blocks_[address];
  if (block.generation == generation_) return &block;

  // The bytes past the block may be on a page that is not there.
  Bytes bytes{};
  if (!memory_.read(address, bytes) && !memory_.read(address, std::span(bytes).first(block_size))) {
    return nullptr;
  }
  if (bytes != block.bytes) block = {};
  block.address = address;
  block.generation = generation_;
  block.bytes = bytes;
  return &block;
}

const Instruction& Code::decoded(std::span<const std::byte> bytes) {
  // No instruction's encoding begins with that of another, so the first match is the right one.
  const std::string encoding(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  for (std::size_t size = word_size; size <= encoding.size(); size += word_size) {
    const auto known = by_encoding_.find(encoding.substr(0, size));
    if (known != by_encoding_.end()) return known->second;
  }
  Instruction instruction = decode(chip_, bytes);
  const std::string key = instruction.size == 0 ? encoding : encoding.substr(0, instruction.size);
  return by_encoding_[key] = std::move(instruction);
}

const Instruction* Code::run_straight(Context& context, u64 most, u64& count) {
  Wave& wave = context.wave;
  Block* block = block_at(wave.pc);
  if (block == nullptr) {
    context.memory.page_fault(wave.pc, Access::load);
    ++count;
    return nullptr;
  }
  const auto state = [&wave] { return join(wave.status & ~status::scc, wave.mode); };
  const u64 state_at_start = state();
  const Slot* slot = nullptr;
  u64 offset = wave.pc % block_size;
  u64 left = most;
  do {
    slot = &slot_at(*block, offset);
    offset += slot->size;
    --left;
    wave.pc = block->address + offset;
    if (slot->shortcut.take(wave)) continue;
    try {
      slot->instruction->action(context);
    } catch (const Unsupported& reason) {
      refuse(chip_, slot->instruction->text, reason);
    }
    if (wave.pc != block->address + offset || state() != state_at_start || context.raised != 0 ||
        context.sleeping || wave.ended) {
      break;
    }
  } while (offset < block_size && left != 0);
  count += most - left;
  return slot->instruction;
}

namespace {

bool in_trap_handler(const Wave& wave) { return (wave.status & status::priv) != 0; }

// Returns how many instructions the wave ran before its trap came.
u64 run_until_trap(const Chip& chip, Code& code, const Instruction& cause, Context& context) {
  u64 count = 0;
  for (LateTrap trap(chip, context, cause); trap.runs_first(code.at(context.wave.pc));) {
    code.run_straight(context, 1, count);
  }
  return count;
}

u32 single_step_flag(const Chip& chip) {
  if (!chip.has(feature::flags_single_step)) return 0;
  return chip.generation == Generation::gfx9 ? trapsts::gfx9_after_instruction
                                             : trapsts::after_instruction;
}

void take_exception(Context& context) {
  Wave& wave = context.wave;
  wave.trapsts |= context.raised;
  context.raised = 0;
  if (in_trap_handler(wave)) {
    // Nothing can handle a fault of the handler, as when its process has just died.
    wave.status = (wave.status & ~status::priv) | status::halt;
  } else {
    context.enter_trap(0, wave.pc);
  }
}

}  // namespace

Processor::Processor(const Chip& chip, Memory& memory)
    : chip_(chip), memory_(memory), code_(std::make_unique<Code>(chip, memory)) {}

Processor::~Processor() = default;

std::uint64_t Processor::run(Wave& wave, Listener& listener, std::uint64_t budget) {
  Context context(chip_, wave, settings, memory_, listener);
  u64 count = 0;
  while (!wave.ended &&
         (in_trap_handler(wave) || (count < budget && wave.can_run() && !context.sleeping))) {
    const bool stepping = (wave.mode & mode::debug) != 0 && !in_trap_handler(wave);
    const u64 most = stepping || count >= budget ? 1 : budget - count;
    const Instruction* instruction = code_->run_straight(context, most, count);
    if (context.raised != 0 && wave.chance && instruction != nullptr && !in_trap_handler(wave)) {
      count += run_until_trap(chip_, *code_, *instruction, context);
    }
    const bool stepped = stepping && !wave.ended && !in_trap_handler(wave);
    if (stepped) wave.trapsts |= single_step_flag(chip_);
    if (context.raised != 0 || stepped) take_exception(context);
  }
  return count;
}

void Processor::invalidate_code() { code_->invalidate(); }

}  // namespace isa
