// What a GPU of each architecture is like.
#pragma once

#include <string>

#include "isa/chip.h"
#include "support/types.h"

namespace gpu {

// Bits of a topology node's `capability`: HSA_CAP_* in Linux's kfd_sysfs.h.
namespace capability {
constexpr u32 four_watchpoints = 0x80 | 2U << 8;
constexpr u32 doorbell_of_32_bits = 1U << 12;
constexpr u32 doorbell_of_64_bits = 2U << 12;
constexpr u32 debugging = 0x8000;
constexpr u32 launch_override = 0x10000;
constexpr u32 launch_mode = 0x20000;
constexpr u32 precise_memory = 0x40000;
constexpr u32 sram_ecc = 0x4000000;
constexpr u32 debugging_firmware = 0x20000000;
constexpr u32 precise_alu = 0x40000000;
}  // namespace capability

// The same for every model. Real GPUs are bigger, which would only slow a debugger down.
constexpr u32 compute_units = 8;
constexpr u32 scratch_slots_per_unit = 32;
constexpr u64 lds_size = 64 * kibibyte;
constexpr u64 memory_size = 8 * gibibyte;
constexpr u32 vendor_id = 0x1002;
constexpr u32 watchpoint_count = 4;

// The apertures of flat addresses, as amdkfd's kfd_init_apertures_v9 sets them.
constexpr u64 lds_aperture = u64{1} << 48;
constexpr u64 scratch_aperture = u64{2} << 48;
constexpr u64 aperture_size = 4 * gibibyte;
constexpr u64 lowest_address = 64 * kibibyte;
constexpr u64 highest_address = (u64{1} << 47) - 1;

struct Model {
  std::string name;
  const isa::Chip* chip = nullptr;  // Null if it is in the topology only.
  u32 version = 0;                  // 90010 for gfx90a.
  u32 gpu_id = 0;
  u32 render_minor = 0;
  u32 location_id = 0;  // On the PCI bus.
  u32 device_id = 0;
  u32 family = 0;  // As the DRM driver numbers them.
  u32 firmware_version = 0;
  u32 lanes = 0;
  u32 simds_per_unit = 0;
  u32 waves_per_simd = 0;
  u32 shader_arrays = 0;  // All in one shader engine.
  u32 capability = 0;
  u32 lowest_watch_mask_bit = 0;
  u32 highest_watch_mask_bit = 0;
  Field scratch_units_per_wave{};      // WAVESIZE in COMPUTE_TMPRING_SIZE,
  u32 scratch_unit = 0;                // and the bytes in each.
  bool debugs_many_processes = false;  // amdkfd's kfd_dbg_is_per_vmid_supported.

  [[nodiscard]] bool is_before_vega() const { return version < 90000; }
  // As amdkfd's kfd_gws_init has it. A cooperative launch needs GWS.
  [[nodiscard]] bool has_gws() const { return chip != nullptr && version < 120000; }
  [[nodiscard]] u32 simd_count() const { return compute_units * simds_per_unit; }
  [[nodiscard]] u32 max_waves() const { return simd_count() * waves_per_simd; }
  [[nodiscard]] u32 debug_properties() const;
};

// The machine's GPU at an index, from a name such as gfx906. Throws if that is no architecture.
Model describe(const std::string& name, size_t index);

// The simulated chips' names, as a list for the user.
std::string chip_names();

// The GPU's clock, in ticks.
u64 read_clock();

}  // namespace gpu
