#include "kfd/pace.h"

namespace kfd {

void Pace::restart(u64 work) {
  remaining_ = work;
  idle_ = false;
  watched_ = true;
}

void Pace::note_stop() { restart(stops_ ? stops_.skewed_below(allowance) : allowance); }

// Holds get rarer, or a program of many launches would crawl.
void Pace::note_launch() {
  if (launches_.one_in(2 + launch_count_++)) restart(0);
}

void Pace::release() {
  remaining_ = allowance;
  idle_ = true;
  watched_ = false;
}

void Pace::note_turn(u64 work, bool has_waves, support::Nanoseconds now) {
  last_turn_ = now;
  idle_ = work == 0;
  remaining_ -= std::min(work, remaining_);
  if (idle_ && !has_waves) release();
}

void Pace::reconsider(bool debugger_asleep, support::Nanoseconds now) {
  const bool quiet = debugger_asleep && now - std::max(last_turn_, last_heard_) >= quiet_time;
  if (quiet || now - last_turn_ >= longest_hold) watched_ = false;
}

}  // namespace kfd
