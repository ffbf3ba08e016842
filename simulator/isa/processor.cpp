#include "isa/processor.h"

#include "isa/code.h"
#include "isa/context.h"

namespace isa {
namespace {

bool in_trap_handler(const Wave& wave) { return (wave.status & status::priv) != 0; }

void execute(Chip chip, const Instruction* instruction, Context& context) {
  if (instruction == nullptr) {
    context.memory.page_fault(context.wave.pc, Access::load);
    return;
  }
  context.wave.pc += instruction->size;
  try {
    instruction->action(context);
  } catch (const Unsupported& reason) {
    refuse(chip, instruction->text, reason);
  }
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

Processor::Processor(Chip chip, Memory& memory)
    : chip_(chip), memory_(memory), code_(std::make_unique<Code>(chip, memory)) {}

Processor::~Processor() = default;

std::uint64_t Processor::run(Wave& wave, Listener& listener, std::uint64_t budget) {
  Context context(wave, settings, memory_, listener);
  u64 count = 0;
  while (!wave.ended &&
         (in_trap_handler(wave) || (count < budget && wave.can_run() && !context.sleeping))) {
    const bool stepping = (wave.mode & mode::debug) != 0 && !in_trap_handler(wave);
    execute(chip_, code_->at(wave.pc), context);
    ++count;
    if (context.raised != 0 || (stepping && !wave.ended && !in_trap_handler(wave))) {
      take_exception(context);
    }
  }
  return count;
}

void Processor::invalidate_code() { code_->invalidate(); }

}  // namespace isa
