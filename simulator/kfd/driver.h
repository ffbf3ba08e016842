// The driver: its processes, and the way in for their requests.
#pragma once

#include <map>
#include <memory>

#include "kfd/process.h"

namespace kfd {

// A process has asked for something that is not simulated. The others can go on.
struct Unsimulated : std::runtime_error {
  Unsimulated(int pid, const std::runtime_error& reason) : std::runtime_error(reason), pid(pid) {}
  int pid;
};

// Each way in may throw Unsimulated.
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
  void remove(int pid);

  [[nodiscard]] const auto& processes() const { return processes_; }

 private:
  const std::vector<gpu::Model> gpus_;
  const support::Chance chance_;  // The same for each process, whichever comes first.
  std::map<int, std::shared_ptr<Process>> processes_;
};

}  // namespace kfd
