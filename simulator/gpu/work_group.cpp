#include "gpu/work_group.h"

namespace gpu {
namespace {

constexpr u64 instructions_per_turn = 2000;

// Opens the barrier if every wave that has not ended waits at it.
bool open_barrier(std::vector<ResidentWave>& waves) {
  bool waiting = false;
  for (const ResidentWave& wave : waves) {
    if (!wave.ended && !wave.at_barrier()) return false;
    waiting |= !wave.ended;
  }
  for (ResidentWave& wave : waves) wave.leave_barrier();
  return waiting;
}

}  // namespace

u64 WorkGroup::run(isa::Processor& processor, isa::Listener& listener) {
  // The turn goes on past barriers, while the group's registers and LDS are in the CPU's cache.
  const u64 budget = instructions_per_turn * waves.size();
  u64 count = 0;
  do {
    for (ResidentWave& wave : waves) {
      if (wave.can_run()) count += processor.run(wave, listener, instructions_per_turn);
    }
  } while (open_barrier(waves) && count < budget);
  instructions_run += count;
  return count;
}

}  // namespace gpu
