#include "gpu/launch.h"

#include <algorithm>

#include "support/system.h"

namespace gpu {
namespace {

using namespace aql;

u32 volume(const Coordinates& size) { return size[0] * size[1] * size[2]; }

// The coordinates of a linear index, where x varies fastest.
Coordinates locate(u64 number, const Coordinates& box) {
  return {low_half(number % box[0]), low_half(number / box[0] % box[1]),
          low_half(number / box[0] / box[1])};
}

Coordinates groups_in_grid(const DispatchPacket& packet) {
  Coordinates groups{};
  for (size_t axis = 0; axis < groups.size(); ++axis) {
    groups[axis] = divide_up(packet.grid_size[axis], packet.group_size[axis]);
  }
  return groups;
}

void allocate_vgprs(isa::Wave& wave, const isa::Chip& chip, const KernelDescriptor& kernel) {
  const bool unified = chip.has(isa::feature::accumulators);
  const u32 block = unified || wave.lanes == 32 ? 8 : 4;
  const u32 total = (resources1::vgpr_blocks.of(kernel.resources1) + 1) * block;
  const u32 ordinary =
      unified ? (resources3::accumulator_offset.of(kernel.resources3) + 1) * 4 : total;
  if (ordinary > total) support::fail("a kernel's accumulators start past its last register");
  if (chip.has(isa::feature::shared_vgprs) &&
      resources3::shared_vgpr_blocks.of(kernel.resources3) != 0) {
    support::fail("a kernel uses shared VGPRs, which are not simulated");
  }
  wave.vgprs.resize(ordinary);
  wave.agprs.resize(total - ordinary);
}

u32 initial_mode(const Context& context, const KernelDescriptor& kernel) {
  const u32 exceptions = resources2::exceptions.of(kernel.resources2) | context.forced_exceptions;
  const u32 older_modes = resources1::dx10_clamp.of(kernel.resources1) * isa::mode::dx10_clamp |
                          resources1::ieee.of(kernel.resources1) * isa::mode::ieee;
  return resources1::float_mode.of(kernel.resources1) |
         (context.model.chip->has(isa::feature::ieee_and_clamp_modes) ? older_modes : 0) |
         resources1::fp16_overflow.of(kernel.resources1) * isa::mode::fp16_overflow |
         exceptions << isa::mode::exceptions_shift |
         (context.launch_mode == LaunchMode::single_step ? isa::mode::debug : 0);
}

// SQ_WAVE_HW_ID, or from gfx10 on SQ_WAVE_HW_ID1, in Linux's gc_*_sh_mask.h. There two compute
// units make one work-group processor.
u32 hardware_id(const Model& model, u32 slot) {
  const auto [simd, unit, wave] = locate(slot, {4, model.simd_count() / 4, model.waves_per_simd});
  switch (model.chip->generation) {
    case isa::Generation::gfx9:
      return wave | simd << 4 | unit << 8;
    case isa::Generation::gfx10:
    case isa::Generation::gfx11:
    case isa::Generation::gfx12:
      break;
  }
  return wave | simd << 8 | unit << 10;
}

// The command processor sets the scratch descriptor's INDEX_STRIDE to the wave size.
std::array<u32, 4> scratch_resource(const Launch& launch) {
  constexpr Field index_stride{21, 2};  // 8 << this many lanes.
  std::array<u32, 4> resource = launch.queue.scratch_resource;
  resource[3] &= ~index_stride.with(index_stride.mask());
  resource[3] |= index_stride.with(launch.lanes() == 32 ? 2 : 3);
  return resource;
}

void set_user_sgprs(isa::Wave& wave, const Launch& launch) {
  const u32 wanted = launch.kernel.properties;
  unsigned next = 0;
  const auto add_pair = [&](Field property, u64 value) {
    if (property.of(wanted) == 0) return;
    wave.set_pair(next, value);
    next += 2;
  };
  if (properties::scratch_resource.of(wanted) != 0) {
    for (const u32 word : scratch_resource(launch)) wave.sgprs[next++] = word;
  }
  add_pair(properties::dispatch_pointer, launch.packet_address);
  add_pair(properties::queue_pointer, launch.queue_address);
  add_pair(properties::kernarg_pointer, launch.packet.kernarg_address);
  add_pair(properties::dispatch_id, launch.dispatch_id);
  add_pair(properties::flat_scratch, launch.queue.scratch_address);
  if (properties::private_segment_size.of(wanted) != 0) {
    wave.sgprs[next] = round_up(launch.packet.private_segment_size, sizeof(u32));
  }
}

void set_system_sgprs(ResidentWave& wave, const Model& model, const Launch& launch,
                      const Coordinates& id, u32 index) {
  constexpr Field first_wave{31};
  const u32 wanted = launch.kernel.resources2;
  unsigned next = resources2::user_sgprs.of(wanted);
  const isa::Chip& chip = *model.chip;
  for (size_t axis = 0; axis < id.size() && !chip.has(isa::feature::group_ids_in_ttmps); ++axis) {
    if (resources2::group_id[axis].of(wanted) != 0) wave.sgprs[next++] = id[axis];
  }
  if (resources2::group_info.of(wanted) != 0) {
    wave.sgprs[next++] = first_wave.with(index == 0 ? 1 : 0) | launch.wave_count(id);
  }
  if (!wave.uses_scratch) return;
  const u64 offset = wave.slot * launch.scratch_per_wave(model);
  if (!chip.has(isa::feature::architected_scratch)) {
    wave.sgprs[next] = offset;
  } else if (chip.has(isa::feature::flat_scratch_hwreg)) {
    wave.flat_scratch = launch.queue.scratch_address + offset;
  } else {
    wave.set_pair(isa::sgpr::flat_scratch, launch.queue.scratch_address + offset);
  }
}

// From these a debugger learns which dispatch and group a wave belongs to: dispatch_packet_address,
// group_ids and position_in_group in rocdbgapi's architecture.cpp.
void set_trap_registers(isa::Wave& wave, const isa::Chip& chip, const Launch& launch,
                        const Coordinates& id, u32 index) {
  if (chip.has(isa::feature::group_ids_in_ttmps)) {
    constexpr Field y{0, 16}, z{16, 16}, wave_in_group{25, 5}, has_y_and_z{30};
    // LLVM relies on z being 0 for a kernel that does not ask for it.
    const u32 wants_y = resources2::group_id[1].of(launch.kernel.resources2);
    const u32 wants_z = resources2::group_id[2].of(launch.kernel.resources2);
    wave.ttmp(7) = y.with(id[1]) | z.with(id[2] * wants_z);
    wave.ttmp(8) =
        launch.packet_index | wave_in_group.with(index) | has_y_and_z.with(wants_y | wants_z);
    wave.ttmp(9) = id[0];
    return;
  }
  wave.ttmp(8) = id[0];
  wave.ttmp(9) = id[1];
  wave.ttmp(10) = id[2];
  wave.ttmp(11) = index;
  if (chip.has(isa::feature::xccs)) {
    constexpr Field packet_index{6, 25};
    wave.ttmp(11) |= packet_index.with(launch.packet_index);
  } else {
    wave.ttmp(6) = launch.packet_index;
  }
}

void set_work_items(isa::Wave& wave, const isa::Chip& chip, const Launch& launch,
                    const Coordinates& size, u32 index) {
  constexpr unsigned packed_id_bits = 10;
  const u32 first = index * wave.lanes;
  const u32 active = std::min(wave.lanes, volume(size) - first);
  const u32 last_axis = std::min(resources2::last_item_dimension.of(launch.kernel.resources2), 2U);
  wave.set_pair(isa::sgpr::exec, ~u64{0} >> (isa::max_lanes - active));
  for (u32 lane = 0; lane < active; ++lane) {
    const Coordinates item = locate(first + lane, size);
    for (u32 axis = 0; axis <= last_axis; ++axis) {
      if (chip.has(isa::feature::packed_item_ids)) {
        wave.vgprs[0][lane] |= item[axis] << axis * packed_id_bits;
      } else {
        wave.vgprs[axis][lane] = item[axis];
      }
    }
  }
}

}  // namespace

u32 Launch::lanes() const { return properties::waves_of_32.of(kernel.properties) != 0 ? 32 : 64; }

u64 Launch::scratch_per_wave(const Model& model) const {
  return u64{model.scratch_units_per_wave.of(queue.scratch_ring_size)} * model.scratch_unit;
}

bool Launch::lacks_scratch(const Model& model) const {
  return u64{packet.private_segment_size} * lanes() > scratch_per_wave(model);
}

u64 Launch::group_count() const {
  const Coordinates groups = groups_in_grid(packet);
  return u64{groups[0]} * groups[1] * groups[2];
}

Coordinates Launch::group_id(u64 number) const { return locate(number, groups_in_grid(packet)); }

Coordinates Launch::group_size(const Coordinates& id) const {
  Coordinates size{};
  for (size_t axis = 0; axis < size.size(); ++axis) {
    const u32 whole = packet.group_size[axis];
    size[axis] = std::min(whole, packet.grid_size[axis] - id[axis] * whole);
  }
  return size;
}

u32 Launch::wave_count(const Coordinates& id) const {
  return divide_up(volume(group_size(id)), lanes());
}

WorkGroup Launch::make_group(const Context& context, const Coordinates& id,
                             std::span<const u32> slots) const {
  const isa::Chip& chip = *context.model.chip;
  WorkGroup group;
  group.lds.resize(round_up(packet.group_segment_size, lds_block_size));
  group.waves.resize(slots.size());
  for (u32 index = 0; index < slots.size(); ++index) {
    ResidentWave& wave = group.waves[index];
    wave.slot = slots[index];
    wave.uses_scratch = resources2::scratch.of(kernel.resources2) != 0;
    wave.lanes = lanes();
    wave.lds = group.lds;
    wave.pc = packet.kernel_object + kernel.entry_offset;
    wave.mode = initial_mode(context, kernel);
    wave.hardware_id = hardware_id(context.model, wave.slot);
    if (context.launch_mode == LaunchMode::halt) wave.status |= isa::status::halt;
    allocate_vgprs(wave, chip, kernel);
    set_user_sgprs(wave, *this);
    set_system_sgprs(wave, context.model, *this, id, index);
    set_trap_registers(wave, chip, *this, id, index);
    set_work_items(wave, chip, *this, group_size(id), index);
  }
  return group;
}

}  // namespace gpu
