// What atomic instructions compute, in LDS and in global memory.
#pragma once

#include <string_view>

#include "isa/numbers.h"

namespace isa {

struct AtomicValues {
  u64 old;     // What memory holds.
  u64 data;    // Without any bits beyond the type's.
  u64 second;  // What a compare-and-swap expects, or the bits that mskor clears.
  Type type;
};

struct Atomic {
  std::string_view name;
  u64 (*update)(const AtomicValues&);
  bool has_second = false;
};

// By its name in global memory or in LDS, without a type. Null if unknown.
const Atomic* find_atomic(std::string_view name);

}  // namespace isa
