// The simulated chips, one row each. Code asks a chip for a feature, never for its name.
//
// gdbproof's gpu/simulator.py reads each row's name, and whether it has precise_memory, from here.
#pragma once

#include <stdexcept>

#include "support/types.h"

namespace isa {

// Selects the layouts of the hardware registers and the context save area. Switch on it with no
// default, so that the compiler finds each place that a new generation must fill in.
enum class Generation : u8 { gfx9, gfx10, gfx11, gfx12 };

// The names in brackets are those of LLVM's AMDGPU.td and GCNSubtarget.h.
using Features = u32;
namespace feature {
// As well as waves of 64 lanes.
constexpr Features wave32 = 1U << 0;
// (NoSdstCMPX)
constexpr Features cmpx_writes_exec_only = 1U << 1;
// Of a register, whatever instruction writes a 16-bit result to it. (zeroesHigh16BitsOfDest)
constexpr Features keeps_high_half = 1U << 2;
// ds_permute reaches only 32 lanes. (supportsWaveWideBPermute)
constexpr Features half_wave_permute = 1U << 3;
// FLAT_SCRATCH is a hardware register, not a pair of SGPRs.
constexpr Features flat_scratch_hwreg = 1U << 4;
// A wave starts with FLAT_SCRATCH set, and gets no scratch offset. (ArchitectedFlatScratch)
constexpr Features architected_scratch = 1U << 5;
// A buffer's descriptor chooses its range check.
constexpr Features buffer_oob_select = 1U << 6;
// COMPUTE_PGM_RSRC3 may ask for some.
constexpr Features shared_vgprs = 1U << 7;
// In one register file with the VGPRs. (GFX90AInsts)
constexpr Features accumulators = 1U << 8;
// All three are in v0. (PackedTID)
constexpr Features packed_item_ids = 1U << 9;
// A kernel reads its work-group's ids from ttmps, not from SGPRs. (ArchitectedSGPRs)
constexpr Features group_ids_in_ttmps = 1U << 10;
// An atomic add of f32 in global memory keeps denormals. (MemoryAtomicFAddF32DenormalSupport)
constexpr Features atomic_denormals = 1U << 11;
// MODE has IEEE and DX10_CLAMP. Without them, clamp always turns a NaN into 0. (hasIEEEMode)
constexpr Features ieee_and_clamp_modes = 1U << 12;
// s_sendmsg has the messages of gfx11. (SendMsg::Id in SIDefines.h)
constexpr Features dealloc_message = 1U << 13;
// A single step sets TRAP_AFTER_INST. (signaled_exceptions in rocdbgapi's architecture.cpp)
constexpr Features flags_single_step = 1U << 14;
// It is built of XCCs. ttmp11 then holds the packet's index, and ttmp13 the debugging flag.
constexpr Features xccs = 1U << 15;
constexpr Features sram_ecc = 1U << 16;
// As amdkfd's kfd_topology_set_capabilities grants it.
constexpr Features precise_memory = 1U << 17;

constexpr Features vega = ieee_and_clamp_modes | sram_ecc;
constexpr Features cdna2 = vega | accumulators | packed_item_ids;
constexpr Features cdna3 =
    cdna2 | architected_scratch | atomic_denormals | flags_single_step | xccs;

constexpr Features rdna =
    wave32 | cmpx_writes_exec_only | keeps_high_half | flat_scratch_hwreg | buffer_oob_select;
constexpr Features until_rdna3 = ieee_and_clamp_modes | half_wave_permute | shared_vgprs;
constexpr Features since_rdna3 =
    architected_scratch | packed_item_ids | atomic_denormals | dealloc_message | flags_single_step;
constexpr Features rdna2 = rdna | until_rdna3;
constexpr Features rdna3 = rdna | until_rdna3 | since_rdna3;
constexpr Features rdna4 = rdna | since_rdna3 | group_ids_in_ttmps;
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
    {"gfx906", Generation::gfx9, 0x66af, 472, feature::vega},
    // Instinct MI210
    {"gfx90a", Generation::gfx9, 0x740f, 92, feature::cdna2 | feature::precise_memory},
    // One XCC of an Instinct MI300X, as in CPX mode. Its firmware cannot reclaim scratch by itself.
    {"gfx942", Generation::gfx9, 0x74a1, 150, feature::cdna3 | feature::precise_memory},
    // Radeon RX 6800
    {"gfx1030", Generation::gfx10, 0x73bf, 122, feature::rdna2},
    // Radeon RX 7900 XTX
    {"gfx1100", Generation::gfx11, 0x744c, 550, feature::rdna3},
    // Radeon 8060S, in Strix Halo
    {"gfx1151", Generation::gfx11, 0x1586, 31, feature::rdna3},
    // Radeon RX 9070
    {"gfx1201", Generation::gfx12, 0x7550, 1012, feature::rdna4},
};

// A valid instruction that is not simulated, or no decoder to read it. what() is a sentence for the
// user, with the instruction's text.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace isa
