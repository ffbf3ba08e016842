// What the driver sets for a process, and may change between runs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "isa/wave.h"

namespace isa {

struct AddressWatch {
  // Numbered as KFD numbers them.
  enum class Mode : std::uint8_t { read, not_read, atomic, all };

  std::uint64_t address = 0;
  std::uint64_t mask = 0;  // The bits of an address that are compared.
  Mode mode = Mode::all;
};

struct Settings {
  std::uint64_t lds_aperture = 0;  // The base of 4 GiB of flat addresses.
  std::uint64_t scratch_aperture = 0;
  std::uint64_t trap_handler = 0;  // TBA and TMA, from SET_TRAP_HANDLER.
  std::uint64_t trap_memory = 0;
  bool debugging = false;  // Shown to the trap handler.
  std::array<std::optional<AddressWatch>, trapsts::address_watch.size()> watches;
};

}  // namespace isa
