#include "kfd/pace.h"

namespace kfd {

void Pace::restart() {
  remaining_ = allowance;
  idle_ = false;
  watched_ = true;
}

void Pace::note_turn(u64 work, bool has_waves, support::Nanoseconds now) {
  last_turn_ = now;
  idle_ = work == 0;
  remaining_ -= std::min(work, remaining_);
  if (idle_ && !has_waves) *this = Pace();
}

void Pace::reconsider(bool debugger_asleep, support::Nanoseconds now) {
  const bool quiet = debugger_asleep && now - std::max(last_turn_, last_heard_) >= quiet_time;
  if (quiet || now - last_turn_ >= longest_hold) watched_ = false;
}

}  // namespace kfd
