// Runs the waves of one process on one chip.
#pragma once

#include <cstdint>
#include <memory>

#include "isa/chip.h"
#include "isa/host.h"
#include "isa/wave.h"

namespace isa {

class Code;

class Processor {
 public:
  Processor(const Chip& chip, Memory& memory);
  ~Processor();

  // Runs a wave until it has used its budget of instructions, sleeps, or cannot run any more, and
  // returns how many it ran. A trap handler always runs to its end. Throws Unsupported.
  std::uint64_t run(Wave& wave, Listener& listener, std::uint64_t budget);

  // Call when code may have changed. It is cheap: only changed code is decoded again.
  void invalidate_code();

  Settings settings;

 private:
  const Chip& chip_;
  Memory& memory_;
  std::unique_ptr<Code> code_;
};

}  // namespace isa
