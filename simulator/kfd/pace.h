// Makes what a debugger sees independent of how fast it, or the simulator, happens to run.
//
// Waves take turns in a fixed order, so the only question is how many turns have passed when the
// debugger looks. After a wave stops, or the debugger lets one go, the GPU is given a fixed amount
// of work. The debugger's requests wait until that is done, or nothing can run. Waves that could go
// on are then held until the debugger has gone to sleep.
//
// With a seed, the debugger may look much sooner after a stop, and a kernel may be held at its
// start.
#pragma once

#include "support/chance.h"
#include "support/system.h"

namespace kfd {

class Pace {
 public:
  static constexpr u64 allowance = 500'000;  // In instructions.
  static constexpr support::Nanoseconds quiet_time = 200 * support::millisecond;
  static constexpr support::Nanoseconds longest_hold = 2 * support::second;

  Pace() = default;
  explicit Pace(support::Chance chance) : stops_(chance.fork(0)), launches_(chance.fork(1)) {}

  // The debugger has let a wave go.
  void restart(u64 work = allowance);
  // A wave has stopped for the debugger.
  void note_stop();
  // A kernel is about to start under a debugger.
  void note_launch();
  // No wave is left, or no debugger.
  void release();

  void note_request(support::Nanoseconds now) { last_heard_ = now; }
  void note_turn(u64 work, bool has_waves, support::Nanoseconds now);

  // Whether the debugger may look.
  [[nodiscard]] bool settled() const { return idle_ || remaining_ == 0; }
  [[nodiscard]] bool holding() const { return watched_ && remaining_ == 0; }

  // Ends the hold if the debugger has finished, or is taking too long.
  void reconsider(bool debugger_asleep, support::Nanoseconds now);

 private:
  support::Chance stops_;
  support::Chance launches_;
  u64 launch_count_ = 0;
  u64 remaining_ = allowance;
  bool idle_ = true;
  bool watched_ = false;
  support::Nanoseconds last_turn_ = 0;
  support::Nanoseconds last_heard_ = 0;
};

}  // namespace kfd
