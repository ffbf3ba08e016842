// With a seed, a wave runs on past the cause of an exception before it traps, as on hardware.
#pragma once

#include "isa/instruction.h"

namespace isa {

class LateTrap {
 public:
  // `cause` has just run, and raised an exception.
  LateTrap(const Chip& chip, Context& context, const Instruction& cause);

  // Whether the wave runs this instruction before it traps. May lose a watchpoint.
  bool runs_first(const Instruction* next);

 private:
  const Chip& chip_;
  Context& context_;
  bool scalar_;
  bool awaits_memory_ = false;  // The delay starts only at the wait for the access.
  u64 delay_ = 0;               // In instructions.
  u64 count_ = 0;
};

}  // namespace isa
