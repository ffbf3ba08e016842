#include "isa/lanes.h"

#include <cstring>

namespace isa {
namespace {

// Masks are taken in halves, so that a lane's bit is as wide as its value.
constexpr std::array<u32, half_wave> lane_bits = [] {
  std::array<u32, half_wave> bits{};
  for (unsigned lane = 0; lane < half_wave; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

constexpr u32 flag(bool set) { return set ? ~0U : 0; }

}  // namespace

ISA_VECTORISED void broadcast(u32 value, VectorRegister& to) {
  for (u32& lane : to) lane = value;
}

ISA_VECTORISED void add_to_lanes(const VectorRegister& __restrict from, u32 value,
                                 VectorRegister& __restrict to) {
  for (unsigned lane = 0; lane < max_lanes; ++lane) to[lane] = from[lane] + value;
}

ISA_VECTORISED void copy_lanes(const u32* __restrict from, LaneMask mask, u32* __restrict to) {
  // It stops at the last half with a lane in it: a row of scratch ends there in a wave of 32.
  for (; mask != 0; mask >>= half_wave, from += half_wave, to += half_wave) {
    const auto word = static_cast<u32>(mask);
    if (word == ~0U) {
      std::memcpy(to, from, half_wave * word_size);
      continue;
    }
    for (unsigned lane = 0; lane < half_wave; ++lane) {
      const u32 chosen = flag((word & lane_bits[lane]) != 0);
      to[lane] = (from[lane] & chosen) | (to[lane] & ~chosen);
    }
  }
}

ISA_VECTORISED void mask_to_flags(LaneMask mask, VectorRegister& flags) {
  const auto low = static_cast<u32>(mask);
  const auto high = static_cast<u32>(mask >> half_wave);
  for (unsigned lane = 0; lane < half_wave; ++lane) {
    flags[lane] = flag((low & lane_bits[lane]) != 0);
    flags[half_wave + lane] = flag((high & lane_bits[lane]) != 0);
  }
}

ISA_VECTORISED LaneMask flags_to_mask(const VectorRegister& flags) {
  u32 low = 0;
  u32 high = 0;
  for (unsigned lane = 0; lane < half_wave; ++lane) {
    low |= flags[lane] & lane_bits[lane];
    high |= flags[half_wave + lane] & lane_bits[lane];
  }
  return join(low, high);
}

ISA_VECTORISED LaneMask lanes_equal_to(const VectorRegister& values, u32 value) {
  VectorRegister flags;
  for (unsigned lane = 0; lane < max_lanes; ++lane) flags[lane] = flag(values[lane] == value);
  return flags_to_mask(flags);
}

ISA_VECTORISED LaneMask lanes_below(const VectorRegister& values, u32 limit) {
  VectorRegister flags;
  for (unsigned lane = 0; lane < max_lanes; ++lane) flags[lane] = flag(values[lane] < limit);
  return flags_to_mask(flags);
}

}  // namespace isa
