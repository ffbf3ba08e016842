// The waves that share LDS and a barrier.
#pragma once

#include <vector>

#include "isa/processor.h"
#include "support/types.h"

namespace gpu {

constexpr u64 lds_block_size = 512;

// Every instruction that any wave has run, for --statistics.
inline u64 instructions_run = 0;

struct ResidentWave : isa::Wave {
  u32 slot = 0;  // Its place on the GPU, and so in scratch memory.
  bool uses_scratch = false;
};

struct WorkGroup {
  std::vector<std::byte> lds;
  std::vector<ResidentWave> waves;

  // Shuffles the waves, and leaves litter in what their launch has not set.
  void take_liberties(support::Chance chance);

  // Gives each wave a turn, in order, and returns how many instructions they ran.
  u64 run(isa::Processor& processor, isa::Listener& listener);
};

}  // namespace gpu
