#include "gpu/context_save.h"

#include <algorithm>

#include "isa/state_registers.h"
#include "support/system.h"

namespace gpu {
namespace {

using isa::Chip;
using isa::Generation;
using isa::StateRegister;

constexpr u32 ttmp_count = 16;
constexpr size_t control_stack_preamble = 2;  // Words of PM4 packets, which no one reads.

// The hardware registers between a wave's SGPRs and its ttmps.
using HardwareRegisters = std::array<u32, 16>;

// What differs between the generations.
struct Layout {
  u32 sgpr_count;
  u32 gap_after_wave;  // In bytes.
  // The control stack has COMPUTE_RELAUNCH words: one or two of state, and then one for the wave.
  u32 state_words;
  Field sgpr_blocks, lds_blocks, scratch, first_wave, last_wave;
};

constexpr Layout layout_of(const Chip& chip) {
  switch (chip.generation) {
    case Generation::gfx9:
      return {112, 64, 1, {6, 3}, {9, 8}, {15}, {17}, {16}};
    case Generation::gfx10:
    case Generation::gfx11:
    case Generation::gfx12:
      break;
  }
  return {128, 0, 2, {0, 0}, {10, 8}, {11}, {12}, {29}};
}

struct SavedState {
  unsigned index;  // In HardwareRegisters.
  StateRegister name;
};

std::span<const SavedState> saved_state_of(const Chip& chip) {
  using enum StateRegister;
  static constexpr SavedState gfx9[] = {{5, status}, {6, trapsts}, {9, mode}};
  static constexpr SavedState gfx10[] = {{5, status}, {6, trapsts}, {8, mode}};
  static constexpr SavedState gfx12[] = {{5, state_priv},      {6, excp_flag_priv}, {8, mode},
                                         {11, excp_flag_user}, {12, trap_ctrl},     {13, status}};
  switch (chip.generation) {
    case Generation::gfx9:
      return gfx9;
    case Generation::gfx10:
    case Generation::gfx11:
      return gfx10;
    case Generation::gfx12:
      break;
  }
  return gfx12;
}

// The offsets of a wave's parts in its record. Only a group's first wave has the LDS.
struct Record {
  u64 vector_size, agprs, sgprs, hardware, ttmps, lds, size;

  Record(const Chip& chip, const isa::Wave& wave, bool first)
      : vector_size(wave.lanes * sizeof(u32)),
        agprs(wave.vgprs.size() * vector_size),
        sgprs(agprs + wave.agprs.size() * vector_size),
        hardware(sgprs + layout_of(chip).sgpr_count * sizeof(u32)),
        ttmps(hardware + sizeof(HardwareRegisters)),
        lds(ttmps + ttmp_count * sizeof(u32)),
        size(lds + (first ? wave.lds.size() : 0) + layout_of(chip).gap_after_wave) {}
};

// A chip saves FLAT_SCRATCH here if it is a hardware register, and otherwise XNACK_MASK.
constexpr unsigned xnack_mask_index = 7, flat_scratch_index = 9;

HardwareRegisters pack(const Chip& chip, const isa::Wave& wave) {
  HardwareRegisters saved = {wave.sgprs[isa::sgpr::m0], low_half(wave.pc), high_half(wave.pc),
                             wave.sgprs[isa::sgpr::exec], wave.sgprs[isa::sgpr::exec + 1]};
  for (const auto& [index, name] : saved_state_of(chip))
    saved[index] = read_state(chip, wave, name);
  if (chip.has(isa::feature::flat_scratch_hwreg)) {
    saved[flat_scratch_index] = low_half(wave.flat_scratch);
    saved[flat_scratch_index + 1] = high_half(wave.flat_scratch);
  } else {
    saved[xnack_mask_index] = wave.sgprs[isa::sgpr::xnack_mask];
    saved[xnack_mask_index + 1] = wave.sgprs[isa::sgpr::xnack_mask + 1];
  }
  return saved;
}

void unpack(const Chip& chip, const HardwareRegisters& saved, isa::Wave& wave) {
  constexpr Field pc_high{0, 16};
  const auto pair = [&saved](unsigned first) {
    return join_halves(saved[first], saved[first + 1]);
  };
  wave.sgprs[isa::sgpr::m0] = saved[0];
  wave.pc = join_halves(saved[1], pc_high.of(saved[2]));
  wave.set_pair(isa::sgpr::exec, pair(3));
  for (const auto& [index, name] : saved_state_of(chip))
    write_state(chip, wave, name, saved[index]);
  if (chip.has(isa::feature::flat_scratch_hwreg)) {
    wave.flat_scratch = pair(flat_scratch_index);
  } else {
    wave.set_pair(isa::sgpr::xnack_mask, pair(xnack_mask_index));
  }
}

// Adds a wave's words to the control stack: the sizes of its parts, and then its slot.
void describe(std::vector<u32>& stack, const Chip& chip, const ResidentWave& wave, bool first,
              bool last) {
  constexpr Field is_state{31}, vgpr_blocks{0, 6}, wave32{24}, accumulator_offset{24, 6};
  const Layout layout = layout_of(chip);
  const u64 vgprs = wave.vgprs.size();
  u32 state = is_state.with(1) | layout.sgpr_blocks.with(layout.sgpr_count / 16) |
              layout.lds_blocks.with(wave.lds.size() / lds_block_size);
  if (chip.has(isa::feature::accumulators)) {
    state |= vgpr_blocks.with((vgprs + wave.agprs.size()) / 8 - 1) |
             accumulator_offset.with(vgprs / 4 - 1);
  } else if (wave.lanes == 32) {
    state |= vgpr_blocks.with(vgprs / 8 - 1) | wave32.with(1);
  } else {
    state |= vgpr_blocks.with(vgprs / 4 - 1);
  }
  stack.push_back(state);
  if (layout.state_words == 2) stack.push_back(is_state.with(1));
  stack.push_back(wave.slot | layout.scratch.with(wave.uses_scratch) |
                  layout.first_wave.with(first) | layout.last_wave.with(last));
}

u64 saved_size(const Chip& chip, std::span<WorkGroup> groups) {
  u64 size = 0;
  for (const WorkGroup& group : groups) size += saved_size(chip, group);
  return size;
}

enum class Direction : u8 { save, restore };

// Copies every wave to its record, or from it.
void transfer(Context& context, const SaveArea& area, std::span<WorkGroup> groups,
              Direction direction) {
  const Chip& chip = *context.model.chip;
  u64 start = area.address + area.control_stack_size + saved_size(chip, groups);
  const auto copy = [&](u64 offset, void* part, u64 size) {
    const std::span bytes(static_cast<std::byte*>(part), size);
    if (direction == Direction::save) {
      context.write_bytes(start + offset, bytes);
    } else {
      context.read_bytes(start + offset, bytes);
    }
  };
  for (WorkGroup& group : groups) {
    for (ResidentWave& wave : group.waves) {
      const bool first = &wave == &group.waves.front();
      const Record record(chip, wave, first);
      start -= record.size;
      for (size_t index = 0; index < wave.vgprs.size(); ++index) {
        copy(index * record.vector_size, wave.vgprs[index].data(), record.vector_size);
      }
      for (size_t index = 0; index < wave.agprs.size(); ++index) {
        copy(record.agprs + index * record.vector_size, wave.agprs[index].data(),
             record.vector_size);
      }
      copy(record.sgprs, wave.sgprs.data(), isa::sgpr::ttmp0 * sizeof(u32));
      copy(record.ttmps, &wave.ttmp(0), ttmp_count * sizeof(u32));
      if (first) copy(record.lds, wave.lds.data(), wave.lds.size());
      HardwareRegisters registers = pack(chip, wave);
      copy(record.hardware, &registers, sizeof registers);
      if (direction == Direction::restore) unpack(chip, registers, wave);
    }
  }
}

}  // namespace

u64 saved_size(const Chip& chip, const WorkGroup& group) {
  return group.lds.size() + group.waves.size() * Record(chip, group.waves.front(), false).size;
}

void save_waves(Context& context, const SaveArea& area, std::span<WorkGroup> groups) {
  std::vector<u32> stack;
  u64 waves_size = 0;
  if (!groups.empty()) {
    const Chip& chip = *context.model.chip;
    stack.resize(control_stack_preamble);
    for (const WorkGroup& group : groups) {
      for (const ResidentWave& wave : group.waves) {
        describe(stack, chip, wave, &wave == &group.waves.front(), &wave == &group.waves.back());
      }
    }
    waves_size = saved_size(chip, groups);
  }
  const u64 stack_size = stack.size() * sizeof(u32);
  if (sizeof(SaveAreaHeader) + stack_size > area.control_stack_size) {
    support::fail("a queue's control stack is too small for its waves");
  }
  if (!groups.empty()) transfer(context, area, groups, Direction::save);
  const u64 stack_offset = area.control_stack_size - stack_size;
  context.write_bytes(area.address + stack_offset, std::as_bytes(std::span(stack)));
  context.write(area.address,
                SaveAreaHeader::Contents{low_half(stack_offset), low_half(stack_size),
                                         low_half(area.control_stack_size + waves_size),
                                         low_half(waves_size)});
}

void restore_waves(Context& context, const SaveArea& area, std::span<WorkGroup> groups) {
  if (!groups.empty()) transfer(context, area, groups, Direction::restore);
}

}  // namespace gpu
