#include "gpu/model.h"

#include <array>
#include <cstdio>

#include "preload/protocol.h"
#include "support/system.h"

namespace gpu {
namespace {

constexpr u32 oldest_major = 7;
constexpr u32 first_gpu_id = 1001;
constexpr u32 first_render_minor = 128;
constexpr u32 first_pci_bus = 3;

// For a GPU in the topology only: a PCI id that no table of the runtime has.
constexpr u32 unlisted_device_id = 0xfffe;
constexpr u32 recent_firmware_version = 1000;

// A name is "gfx", the major version, and one hex digit each for the minor version and the step.
u32 parse_version(const std::string& name) {
  const bool well_formed = name.starts_with("gfx") && (name.size() == 6 || name.size() == 7) &&
                           name.find_first_not_of("0123456789abcdef", 3) == name.npos &&
                           name.find_first_not_of("0123456789", 3) >= name.size() - 2;
  u32 major = 0;
  u32 minor = 0;
  u32 step = 0;
  if (well_formed) {
    std::sscanf(name.c_str(), name.size() == 6 ? "gfx%1u%1x%1x" : "gfx%2u%1x%1x", &major, &minor,
                &step);
  }
  if (major < oldest_major) {
    support::fail("'%s' is not a GPU architecture, such as gfx906 or gfx1030", name.c_str());
  }
  return major * 10000 + minor * 100 + step;
}

u32 family_of(u32 version) {
  // AMDGPU_FAMILY_CI, VI, AI, NV, GC_11_0_0 and GC_12_0_0 in Linux's amdgpu_drm.h.
  constexpr std::array<u32, 6> families = {120, 130, 141, 143, 145, 152};
  constexpr u32 gc_11_5_0 = 150;
  if (version / 100 == 1105) return gc_11_5_0;
  return families[std::min<size_t>(version / 10000 - oldest_major, families.size() - 1)];
}

bool is_cdna2_or_later(u32 version) {
  return version == 90010 || (version >= 90400 && version < 100000);
}

// As amdkfd's kfd_topology_set_capabilities decides them.
u32 capabilities_of(const Model& model) {
  using namespace capability;
  if (model.is_before_vega()) return four_watchpoints | doorbell_of_32_bits;
  const isa::Chip* chip = model.chip;
  const bool precise =
      chip != nullptr ? chip->has(isa::feature::precise_memory) : is_cdna2_or_later(model.version);
  const bool ecc = chip != nullptr && chip->has(isa::feature::sram_ecc);
  return four_watchpoints | doorbell_of_64_bits | debugging | launch_override | launch_mode |
         debugging_firmware | (precise ? precise_memory : 0) | (ecc ? sram_ecc : 0) |
         (model.version >= 120000 ? precise_alu : 0);
}

}  // namespace

// HSA_DBG_* in Linux's kfd_sysfs.h. The last is kfd_dbg_has_ttmps_always_setup.
u32 Model::debug_properties() const {
  constexpr Field lowest_bit{0, 4};
  constexpr Field highest_bit{4, 6};
  constexpr Field dispatch_info_always_valid{10};
  if (is_before_vega()) return 0;
  return lowest_bit.with(lowest_watch_mask_bit) | highest_bit.with(highest_watch_mask_bit) |
         dispatch_info_always_valid.with(version == 90010 ? 0 : 1);
}

Model describe(const std::string& name, size_t index) {
  Model model;
  model.name = name;
  model.version = parse_version(name);
  model.family = family_of(model.version);
  model.gpu_id = first_gpu_id + index;
  model.render_minor = first_render_minor + index;
  model.location_id = (first_pci_bus + index) << 8;
  model.chip = find_named(isa::chips, name);
  model.device_id = model.chip != nullptr ? model.chip->device_id : unlisted_device_id;
  model.firmware_version =
      model.chip != nullptr ? model.chip->firmware_version : recent_firmware_version;

  // A GPU in the topology only has no row, so the rest follows from the version, as in amdkfd.
  const bool rdna = model.version >= 100000;
  const bool cdna2_or_later = is_cdna2_or_later(model.version);
  model.lanes = rdna ? 32 : 64;
  model.simds_per_unit = rdna ? 2 : 4;
  model.waves_per_simd = rdna ? 16 : cdna2_or_later ? 8 : 10;
  model.shader_arrays = rdna ? 2 : 1;
  const bool cdna3 = model.version / 100 == 904;
  model.lowest_watch_mask_bit = rdna || cdna3 ? 7 : 6;
  model.highest_watch_mask_bit = cdna3 ? 30 : 29;
  // As in rocr-runtime's registers.h and amd_aql_queue.cpp.
  const u32 major = model.version / 10000;
  model.scratch_units_per_wave = {12, major >= 12 ? 18U : major == 11 ? 15U : 13U};
  model.scratch_unit = major >= 11 ? 256 : kibibyte;
  model.debugs_many_processes = cdna2_or_later || model.version >= 110000;
  model.capability = capabilities_of(model);

  return model;
}

std::string chip_names() {
  std::string names;
  for (const isa::Chip& chip : isa::chips)
    names.append(names.empty() ? "" : ", ").append(chip.name);
  return names;
}

u64 read_clock() { return support::now() / (support::second / protocol::gpu_clock_hertz); }

}  // namespace gpu
