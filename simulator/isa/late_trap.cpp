#include "isa/late_trap.h"

namespace isa {
namespace {

constexpr u32 watch_traps = trapsts::address_watch[0] | trapsts::address_watch[1] |
                            trapsts::address_watch[2] | trapsts::address_watch[3];
constexpr u32 memory_traps = watch_traps | trapsts::memory_violation | trapsts::xnack_error;

// ROCgdb's pull request 81 saw a watchpoint three instructions after the wait, on a gfx1030.
constexpr u64 most_after_wait = 4;
// amd-dbgapi.h gives no bound for these two.
constexpr u64 most_after_alu = 16;
constexpr u64 most_in_all = 200;

bool mentions(const std::string& text, std::initializer_list<const char*> words) {
  for (const char* word : words) {
    if (text.find(word) != text.npos) return true;
  }
  return false;
}

bool waits_for_memory(const std::string& text, bool scalar) {
  if (!text.starts_with("s_wait")) return false;
  return scalar ? mentions(text, {"idle", "lgkmcnt", "kmcnt"})
                : mentions(text, {"idle", "vmcnt", "vscnt", "loadcnt", "storecnt"});
}

// The exceptions that must not wait for another instruction.
u32 prompt_traps(const Settings& settings) {
  return trapsts::illegal_instruction | (settings.precise_memory ? memory_traps : 0) |
         (settings.precise_alu ? ~memory_traps : 0);
}

}  // namespace

LateTrap::LateTrap(const Chip& chip, Context& context, const Instruction& cause)
    : chip_(chip), context_(context), scalar_(cause.text.starts_with("s_")) {
  support::Chance& chance = context.wave.chance;
  if ((context.raised & trapsts::illegal_instruction) != 0) {
    // ROCgdb's illegal-insn-sigill.exp: the pc may be past the instruction's first byte.
    context.wave.pc += chance.below(3) * word_size;
  } else if ((context.raised & memory_traps) != 0) {
    awaits_memory_ = !chance.one_in(4);
    delay_ = chance.below(most_after_wait + 1);
  } else {
    delay_ = chance.below(most_after_alu + 1);
  }
}

bool LateTrap::runs_first(const Instruction* next) {
  const Wave& wave = context_.wave;
  if ((context_.raised & prompt_traps(context_.settings)) != 0 || (wave.mode & mode::debug) != 0) {
    return false;
  }
  if (next == nullptr || next->size == 0 || ++count_ > most_in_all) return false;
  if (!awaits_memory_ && delay_-- == 0) return false;

  // gdb.rocm/watchpoint-at-end-of-shader.exp expects this loss from gfx10 on.
  if (next->text.starts_with("s_endpgm") && chip_.generation != Generation::gfx9) {
    context_.raised &= ~watch_traps;
  }
  if (waits_for_memory(next->text, scalar_)) awaits_memory_ = false;
  return !mentions(next->text, {"s_endpgm", "s_trap", "s_barrier", "s_sethalt", "s_sendmsg"});
}

}  // namespace isa
