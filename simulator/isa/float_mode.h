// What the MODE register does to a floating-point operation: rounding, denormals and exceptions.
#pragma once

#include "isa/context.h"
#include "isa/lane_operation.h"

namespace isa {

struct OutputModifiers {
  f32 factor = 1;
  bool clamp = false;

  bool operator==(const OutputModifiers&) const = default;
};

// Says when an operation can be left to the host's default floating-point environment.
class UsualMode {
 public:
  UsualMode() = default;
  UsualMode(const LaneOperation& operation, OutputModifiers modifiers);

  [[nodiscard]] bool holds(u32 mode) const { return (mode & relevant_) == usual_; }

 private:
  u32 relevant_ = 0;
  u32 usual_ = 0;
};

// Computes in any mode. Exceptions are only looked for while MODE enables one, and only in `lanes`.
void compute_in_mode(Context& context, const LaneOperation& operation, OutputModifiers modifiers,
                     Inputs inputs, LaneMask lanes, Results& results);

}  // namespace isa
