// Runs the waves of one process on one chip.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "isa/chip.h"
#include "isa/host.h"
#include "isa/unsupported.h"
#include "isa/wave.h"

namespace isa {

struct AddressWatch {
  // Numbered as KFD numbers them.
  enum class Mode : std::uint8_t { read, not_read, atomic, all };

  std::uint64_t address = 0;
  std::uint64_t mask = 0;  // The bits of an address that are compared.
  Mode mode = Mode::all;
};

// What the driver sets for a process. It may change between runs.
struct Settings {
  std::uint64_t lds_aperture = 0;  // The base of 4 GiB of flat addresses.
  std::uint64_t scratch_aperture = 0;
  std::uint64_t trap_handler = 0;  // TBA and TMA, from SET_TRAP_HANDLER.
  std::uint64_t trap_memory = 0;
  bool debugging = false;  // Shown to the trap handler.
  std::array<std::optional<AddressWatch>, trapsts::address_watch.size()> watches;
};

class Code;

class Processor {
 public:
  Processor(Chip chip, Memory& memory);
  ~Processor();

  // Runs a wave until it has used its budget of instructions, sleeps, or cannot run any more, and
  // returns how many it ran. A trap handler always runs to its end. Throws Unsupported.
  std::uint64_t run(Wave& wave, Listener& listener, std::uint64_t budget);

  // Call when code may have changed. It is cheap: only changed code is decoded again.
  void invalidate_code();

  Settings settings;

 private:
  Chip chip_;
  Memory& memory_;
  std::unique_ptr<Code> code_;
};

}  // namespace isa
