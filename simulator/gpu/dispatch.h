// One kernel in flight: the groups that are on the GPU, and those still to start.
#pragma once

#include <vector>

#include "gpu/launch.h"

namespace gpu {

class Dispatch {
 public:
  // The waves may fill `room` bytes of a context save area, which is sized to hold all of the
  // GPU's registers and LDS. Fails on a packet that no GPU could run.
  Dispatch(Context& context, const Launch& launch, u64 room, support::Chance chance = {});

  // Starts the groups that fit, gives each a turn, and returns how much work that was.
  u64 run(isa::Listener& listener);

  [[nodiscard]] bool finished() const { return started_ == group_count_ && groups_.empty(); }
  std::span<WorkGroup> groups() { return groups_; }

 private:
  [[nodiscard]] bool can_start_group() const;
  void start_group();
  u64 start_groups();
  void retire(WorkGroup& group);

  Context& context_;
  Launch launch_;
  support::Chance chance_;
  u64 group_count_ = 0;
  u64 next_group_ = 0;
  u64 stride_ = 1;  // From one group to the next that starts. It is coprime with their count.
  u64 started_ = 0;
  u64 max_groups_ = 0;
  std::vector<u32> free_slots_;  // The next to be used is last.
  std::vector<WorkGroup> groups_;
};

}  // namespace gpu
