// The simulated chips, one row each. Code asks a chip for a feature, never for its name.
//
// gdbproof's gpu/simulator.py reads each row's name, and whether it has precise_memory, from here.
#pragma once

#include <stdexcept>

#include "support/types.h"

namespace isa {

// Selects the layouts of the hardware registers and the context save area. Switch on it with no
// default, so that the compiler finds each place that a new generation must fill in.
enum class Generation : u8 { gfx9, gfx10 };

// The names in brackets are those of LLVM's AMDGPU.td and GCNSubtarget.h.
using Features = u32;
namespace feature {
constexpr Features wave32 = 1U << 0;                 // As well as waves of 64 lanes.
constexpr Features cmpx_writes_exec_only = 1U << 1;  // (NoSdstCMPX)
constexpr Features keeps_high_half = 1U << 2;    // Of every 16-bit result. (zeroesHigh16BitsOfDest)
constexpr Features half_wave_permute = 1U << 3;  // ds_permute reaches only 32 lanes.
constexpr Features flat_scratch_hwreg = 1U << 4;  // FLAT_SCRATCH is not among the SGPRs.
constexpr Features buffer_oob_select = 1U << 5;   // A descriptor chooses its range check.
constexpr Features shared_vgprs = 1U << 6;        // COMPUTE_PGM_RSRC3 may ask for some.
constexpr Features accumulators = 1U << 7;        // In one file with the VGPRs. (GFX90AInsts)
constexpr Features packed_item_ids = 1U << 8;     // All three are in v0. (PackedTID)
constexpr Features sram_ecc = 1U << 9;
constexpr Features precise_memory = 1U << 10;  // As amdkfd's kfd_topology.c grants it.

constexpr Features cdna2 = sram_ecc | accumulators | packed_item_ids;
constexpr Features rdna2 = wave32 | cmpx_writes_exec_only | keeps_high_half | half_wave_permute |
                           flat_scratch_hwreg | buffer_oob_select | shared_vgprs;
}  // namespace feature

struct Chip {
  const char* name;  // As LLVM spells it.
  Generation generation;
  u32 device_id;         // On the PCI bus.
  u32 firmware_version;  // New enough for amdkfd's kfd_topology_set_dbg_firmware_support.
  Features features;

  [[nodiscard]] constexpr bool has(Features feature) const { return (features & feature) != 0; }
};

// The first is the default.
inline constexpr Chip chips[] = {
    // Radeon VII
    {"gfx906", Generation::gfx9, 0x66af, 472, feature::sram_ecc},
    // Instinct MI210
    {"gfx90a", Generation::gfx9, 0x740f, 92, feature::cdna2 | feature::precise_memory},
    // Radeon RX 6800
    {"gfx1030", Generation::gfx10, 0x73bf, 122, feature::rdna2},
};

// A valid instruction that is not simulated, or no decoder to read it. what() is a sentence for the
// user, with the instruction's text.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace isa
