// The choices that --seed makes where a real GPU is free to choose.
//
// Each dispatch and wave has a stream of its own, so that its choices do not depend on how it races
// with others. Every library's generator would do, but not its distributions, which differ.
#pragma once

#include <bit>
#include <optional>
#include <utility>

#include "support/types.h"

namespace support {

class Chance {
 public:
  Chance() = default;  // With no seed: every number is 0, and nothing is shuffled.
  explicit Chance(u64 seed) : state_(seed) {}

  explicit operator bool() const { return state_.has_value(); }

  // Another stream, which is the same for the same label.
  [[nodiscard]] Chance fork(u64 label) const {
    return state_ ? Chance(Chance(*state_ ^ Chance(label).next()).next()) : Chance();
  }

  // SplitMix64.
  u64 next() {
    if (!state_) return 0;
    u64 bits = *state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  u64 below(u64 limit) { return next() % limit; }
  bool one_in(u64 count) { return state_ && below(count) == 0; }

  // Below the limit, with each order of magnitude as likely as any other.
  u64 skewed_below(u64 limit) {
    const u64 bits = below(u64{1} + std::bit_width(limit));
    return below(u64{1} << bits) % limit;
  }

  template <typename Items>
  void shuffle(Items& items) {
    if (!state_) return;
    for (size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::optional<u64> state_;
};

}  // namespace support
