// Makes what a debugger sees independent of how fast it, or the simulator, happens to run.
//
// Waves take turns in a fixed order, so the only question is how many turns have passed when the
// debugger looks. After a wave stops, or the debugger lets one go, the GPU is given a fixed amount
// of work. The debugger's requests wait until that is done, or nothing can run. Waves that could go
// on are then held until the debugger has gone to sleep.
#pragma once

#include "support/system.h"

namespace kfd {

class Pace {
 public:
  static constexpr u64 allowance = 500'000;  // In instructions.
  static constexpr support::Nanoseconds quiet_time = 200 * support::millisecond;
  static constexpr support::Nanoseconds longest_hold = 2 * support::second;

  // A wave has stopped for the debugger, or been let go by it.
  void restart();

  void note_request(support::Nanoseconds now) { last_heard_ = now; }
  void note_turn(u64 work, bool has_waves, support::Nanoseconds now);

  // Whether the debugger may look.
  [[nodiscard]] bool settled() const { return idle_ || remaining_ == 0; }
  [[nodiscard]] bool holding() const { return watched_ && remaining_ == 0; }

  // Ends the hold if the debugger has finished, or is taking too long.
  void reconsider(bool debugger_asleep, support::Nanoseconds now);

 private:
  u64 remaining_ = allowance;
  bool idle_ = true;
  bool watched_ = false;
  support::Nanoseconds last_turn_ = 0;
  support::Nanoseconds last_heard_ = 0;
};

}  // namespace kfd
