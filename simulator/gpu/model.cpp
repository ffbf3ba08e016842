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

struct Card {
  isa::Chip chip;
  u32 device_id;
  u32 firmware_version;
  u32 extra_capability;
};

constexpr std::array cards = {
    Card{isa::Chip::gfx906, 0x66af, 472, capability::sram_ecc},  // Radeon VII
    Card{isa::Chip::gfx90a, 0x740f, 92, capability::sram_ecc},   // Instinct MI210
    Card{isa::Chip::gfx1030, 0x73bf, 122, 0},                    // Radeon RX 6800
};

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
  // Sea Islands, Volcanic Islands, Arctic Islands, Navi, GC 11 and GC 12.
  constexpr std::array<u32, 6> families = {120, 130, 141, 143, 145, 152};
  return families[std::min<size_t>(version / 10000 - oldest_major, families.size() - 1)];
}

// As amdkfd's kfd_topology_set_capabilities decides them.
u32 capabilities_of(const Model& model) {
  using namespace capability;
  if (model.is_before_vega()) return four_watchpoints | doorbell_of_32_bits;
  return four_watchpoints | doorbell_of_64_bits | debugging | launch_override | launch_mode |
         debugging_firmware | (model.debugs_many_processes ? precise_memory : 0);
}

}  // namespace

u32 Model::debug_properties() const {
  constexpr Field lowest_bit{0, 4};
  constexpr Field highest_bit{4, 6};
  constexpr Field dispatch_info_always_valid{10};
  if (is_before_vega()) return 0;
  return lowest_bit.with(lowest_watch_mask_bit) | highest_bit.with(highest_watch_mask_bit) |
         dispatch_info_always_valid.with(debugs_many_processes ? 0 : 1);
}

Model describe(const std::string& name, size_t index) {
  Model model;
  model.name = name;
  model.version = parse_version(name);
  model.family = family_of(model.version);
  model.gpu_id = first_gpu_id + index;
  model.render_minor = first_render_minor + index;
  model.location_id = (first_pci_bus + index) << 8;
  model.device_id = unlisted_device_id;
  model.firmware_version = recent_firmware_version;

  const bool rdna = model.version >= 100000;
  const bool cdna2_or_later = !rdna && (name == "gfx90a" || model.version >= 90400);
  model.lanes = rdna ? 32 : 64;
  model.simds_per_unit = rdna ? 2 : 4;
  model.waves_per_simd = rdna ? 16 : cdna2_or_later ? 8 : 10;
  model.shader_arrays = rdna ? 2 : 1;
  model.lowest_watch_mask_bit = rdna ? 7 : 6;
  model.debugs_many_processes = cdna2_or_later || model.version >= 110000;
  model.capability = capabilities_of(model);

  for (const Card& card : cards) {
    if (name != isa::name_of(card.chip)) continue;
    model.chip = card.chip;
    model.device_id = card.device_id;
    model.firmware_version = card.firmware_version;
    model.capability |= card.extra_capability;
  }
  return model;
}

u64 read_clock() { return support::now() / (support::second / protocol::gpu_clock_hertz); }

}  // namespace gpu
