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

u64 length_of_turn(isa::Wave& wave) {
  return wave.chance ? 1 + wave.chance.skewed_below(2 * instructions_per_turn)
                     : instructions_per_turn;
}

}  // namespace

void WorkGroup::take_liberties(support::Chance chance) {
  // A launch sets at most the work-item's three ids, and the user and system SGPRs.
  constexpr size_t first_free_vgpr = 3, first_free_sgpr = 32;
  const auto litter = [&chance](auto& words, size_t first, size_t end) {
    for (size_t index = first; index < end; ++index) words[index] = low_half(chance.next());
  };
  for (std::byte& byte : lds) byte = static_cast<std::byte>(chance.next());
  for (ResidentWave& wave : waves) {
    wave.chance = support::Chance(chance.next());
    litter(wave.sgprs, first_free_sgpr, isa::sgpr::flat_scratch);
    for (size_t number = first_free_vgpr; number < wave.vgprs.size(); ++number) {
      litter(wave.vgprs[number], 0, wave.lanes);
    }
  }
  chance.shuffle(waves);
}

u64 WorkGroup::run(isa::Processor& processor, isa::Listener& listener) {
  // The turn goes on past barriers, while the group's registers and LDS are in the CPU's cache.
  const u64 budget = instructions_per_turn * waves.size();
  u64 count = 0;
  do {
    for (ResidentWave& wave : waves) {
      if (wave.can_run()) count += processor.run(wave, listener, length_of_turn(wave));
    }
  } while (open_barrier(waves) && count < budget);
  instructions_run += count;
  return count;
}

}  // namespace gpu
