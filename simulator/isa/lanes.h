// Work on all the lanes of a register at once.
#pragma once

#include <bit>

#include "isa/numbers.h"
#include "isa/wave.h"

// Compiles a loop over lanes twice: for AVX2 with FMA, and for any x86-64.
#if defined(__x86_64__) && !defined(__clang__)
#define ISA_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define ISA_VECTORISED
#endif

namespace isa {

constexpr int row_size = 16;  // Of the groups of lanes that exchange values most freely.
constexpr unsigned half_wave = max_lanes / 2;

// A bit for each lane.
using LaneMask = u64;

// The lanes of a mask, for a range-based for loop.
class EachLane {
 public:
  explicit EachLane(LaneMask mask) : rest_(mask) {}

  [[nodiscard]] EachLane begin() const { return *this; }
  [[nodiscard]] static EachLane end() { return EachLane(0); }
  unsigned operator*() const { return std::countr_zero(rest_); }
  void operator++() { rest_ &= rest_ - 1; }
  bool operator==(const EachLane&) const = default;

 private:
  LaneMask rest_;
};

void broadcast(u32 value, VectorRegister& to);

void add_to_lanes(const VectorRegister& from, u32 value, VectorRegister& to);

// Copies the lanes of a mask and leaves the others. The two may not overlap.
void copy_lanes(const u32* from, LaneMask mask, u32* to);

// Flags are all ones in the lanes of a mask, and zero in the others.
void mask_to_flags(LaneMask mask, VectorRegister& flags);
LaneMask flags_to_mask(const VectorRegister& flags);

LaneMask lanes_equal_to(const VectorRegister& values, u32 value);
LaneMask lanes_equal_to(const VectorRegister* pair, u64 value);
LaneMask lanes_below(const VectorRegister& values, u32 limit);

}  // namespace isa
