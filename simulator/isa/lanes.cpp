#include "isa/lanes.h"

namespace isa {
namespace {

// Masks are taken in halves, so that a lane's bit is as wide as its value.
constexpr std::array<u32, half_wave> lane_bits = [] {
  std::array<u32, half_wave> bits{};
  for (unsigned lane = 0; lane < half_wave; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

constexpr u32 flag(bool set) { return set ? ~0U : 0; }

// GCC's own copies move 16 bytes at a time, and a load of 32 then waits for both of its halves.
using EightLanes = u32 __attribute__((vector_size(32), aligned(4)));
constexpr unsigned parts = max_lanes / 8;

[[gnu::always_inline]] inline void copy_half(const u32* from, u32* to) {
#pragma GCC unroll 4
  for (unsigned part = 0; part < parts / 2; ++part) {
    reinterpret_cast<EightLanes*>(to)[part] = reinterpret_cast<const EightLanes*>(from)[part];
  }
}

// `flags_at` gives all ones for the lanes of the mask.
template <class FlagsAt>
[[gnu::always_inline]] inline LaneMask mask_of(FlagsAt flags_at) {
  u32 low = 0;
  u32 high = 0;
  for (unsigned lane = 0; lane < half_wave; ++lane) {
    low |= flags_at(lane) & lane_bits[lane];
    high |= flags_at(half_wave + lane) & lane_bits[lane];
  }
  return join(low, high);
}

}  // namespace

ISA_VECTORISED void broadcast(u32 value, VectorRegister& to) {
#pragma GCC unroll 8
  for (unsigned part = 0; part < parts; ++part) {
    reinterpret_cast<EightLanes*>(to.data())[part] = EightLanes{} + value;
  }
}

ISA_VECTORISED void add_to_lanes(const VectorRegister& __restrict from, u32 value,
                                 VectorRegister& __restrict to) {
  for (unsigned lane = 0; lane < max_lanes; ++lane) to[lane] = from[lane] + value;
}

ISA_VECTORISED void copy_lanes(const u32* __restrict from, LaneMask mask, u32* __restrict to) {
  if (mask == ~LaneMask{0}) {
    copy_half(from, to);
    return copy_half(from + half_wave, to + half_wave);
  }
  // It stops at the last half with a lane in it: a row of scratch ends there in a wave of 32.
  for (; mask != 0; mask >>= half_wave, from += half_wave, to += half_wave) {
    const auto word = static_cast<u32>(mask);
    if (word == ~0U) {
      copy_half(from, to);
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
  return mask_of([&](unsigned lane) { return flags[lane]; });
}

ISA_VECTORISED LaneMask lanes_equal_to(const VectorRegister& values, u32 value) {
  return mask_of([&](unsigned lane) { return flag(values[lane] == value); });
}

ISA_VECTORISED LaneMask lanes_equal_to(const VectorRegister* pair, u64 value) {
  return mask_of([&](unsigned lane) {
    return flag(((pair[0][lane] ^ low_half(value)) | (pair[1][lane] ^ high_half(value))) == 0);
  });
}

ISA_VECTORISED LaneMask lanes_below(const VectorRegister& values, u32 limit) {
  return mask_of([&](unsigned lane) { return flag(values[lane] < limit); });
}

}  // namespace isa
