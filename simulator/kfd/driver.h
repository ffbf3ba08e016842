// The driver: its processes, and the way in for their requests.
#pragma once

#include <map>
#include <memory>

#include "kfd/process.h"

namespace kfd {

class Driver {
 public:
  explicit Driver(std::vector<gpu::Model> gpus, support::Chance chance = {})
      : gpus_(std::move(gpus)), chance_(chance) {}

  // These return whether the call is ready for its reply.
  bool start(Call& call);
  static bool try_to_finish(Call& call);

  // Gives each process a turn on the GPUs, and returns how much work was done.
  u64 run();

  // Null if the process is unknown, or has ended or called exec since it was last heard of.
  Process* find(int pid);
  // Refuses with ESRCH if the process has ended.
  Process& find_or_add(int pid);

  [[nodiscard]] const auto& processes() const { return processes_; }

 private:
  void remove(int pid);

  const std::vector<gpu::Model> gpus_;
  const support::Chance chance_;  // The same for each process, whichever comes first.
  std::map<int, std::shared_ptr<Process>> processes_;
};

}  // namespace kfd
