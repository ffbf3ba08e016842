#include "gpu/context_save.h"

#include <algorithm>

#include "support/system.h"

namespace gpu {
namespace {

using isa::Chip;

constexpr u32 ttmp_count = 16;
constexpr u32 gfx9_sgpr_count = 112;
constexpr u32 gfx10_sgpr_count = 128;
constexpr u64 gfx9_gap_after_wave = 64;
constexpr size_t control_stack_preamble = 2;  // Words of firmware commands, which no one reads.

// The registers between a wave's SGPRs and its trap temporaries.
struct HardwareRegisters {
  u32 m0, pc_low, pc_high, exec_low, exec_high, status, trapsts;
  union {
    struct {
      u32 xnack_mask_low, xnack_mask_high, mode;
    } gfx9;
    struct {
      u32 xnack_mask, mode, flat_scratch_low, flat_scratch_high;
    } gfx10;
  };
  std::array<u32, 5> unused;
};
static_assert(sizeof(HardwareRegisters) == 16 * sizeof(u32));

// Where the parts of a wave lie, from the start of its record. Only a group's first has the LDS.
struct Record {
  u64 vector_size, agprs, sgprs, hardware, ttmps, lds, size;

  Record(Chip chip, const isa::Wave& wave, bool first)
      : vector_size(wave.lanes * sizeof(u32)),
        agprs(wave.vgprs.size() * vector_size),
        sgprs(agprs + wave.agprs.size() * vector_size),
        hardware(sgprs + (is_gfx10(chip) ? gfx10_sgpr_count : gfx9_sgpr_count) * sizeof(u32)),
        ttmps(hardware + sizeof(HardwareRegisters)),
        lds(ttmps + ttmp_count * sizeof(u32)),
        size(lds + (first ? wave.lds.size() : 0) + (is_gfx10(chip) ? 0 : gfx9_gap_after_wave)) {}
};

HardwareRegisters pack(Chip chip, const isa::Wave& wave) {
  HardwareRegisters saved{};
  saved.m0 = wave.sgprs[isa::sgpr::m0];
  saved.pc_low = low_half(wave.pc);
  saved.pc_high = high_half(wave.pc);
  saved.exec_low = wave.sgprs[isa::sgpr::exec];
  saved.exec_high = wave.sgprs[isa::sgpr::exec + 1];
  saved.status = wave.read_status();
  saved.trapsts = wave.trapsts;
  if (is_gfx10(chip)) {
    saved.gfx10 = {0, wave.mode, low_half(wave.flat_scratch), high_half(wave.flat_scratch)};
  } else {
    const u64 xnack_mask = wave.pair(isa::sgpr::xnack_mask);
    saved.gfx9 = {low_half(xnack_mask), high_half(xnack_mask), wave.mode};
  }
  return saved;
}

void unpack(Chip chip, const HardwareRegisters& saved, isa::Wave& wave) {
  constexpr Field pc_high{0, 16};
  wave.sgprs[isa::sgpr::m0] = saved.m0;
  wave.pc = join_halves(saved.pc_low, pc_high.of(saved.pc_high));
  wave.set_pair(isa::sgpr::exec, join_halves(saved.exec_low, saved.exec_high));
  wave.status = saved.status;
  wave.trapsts = saved.trapsts;
  if (is_gfx10(chip)) {
    wave.mode = saved.gfx10.mode;
    wave.flat_scratch = join_halves(saved.gfx10.flat_scratch_low, saved.gfx10.flat_scratch_high);
  } else {
    wave.mode = saved.gfx9.mode;
    wave.set_pair(isa::sgpr::xnack_mask,
                  join_halves(saved.gfx9.xnack_mask_low, saved.gfx9.xnack_mask_high));
  }
}

// The words of the control stack for one wave: the sizes of its parts, and then its place.
void describe(std::vector<u32>& stack, Chip chip, const ResidentWave& wave, bool first, bool last) {
  constexpr u32 state_word = 1U << 31;
  constexpr Field vgpr_blocks{0, 6};
  const u64 lds_blocks = wave.lds.size() / lds_block_size;
  const u64 vgprs = wave.vgprs.size();
  const auto flag = [](unsigned bit, bool value) { return value ? 1U << bit : 0; };

  if (is_gfx10(chip)) {
    constexpr Field lds{10, 8};
    constexpr unsigned waves_of_32_bit = 24, scratch_bit = 11, first_bit = 12, last_bit = 29;
    const bool narrow = wave.lanes == 32;
    stack.push_back(state_word | vgpr_blocks.with(vgprs / (narrow ? 8 : 4) - 1) |
                    lds.with(lds_blocks) | flag(waves_of_32_bit, narrow));
    stack.push_back(state_word);
    stack.push_back(wave.slot | flag(scratch_bit, wave.uses_scratch) | flag(first_bit, first) |
                    flag(last_bit, last));
    return;
  }
  constexpr Field sgpr_blocks{6, 3}, lds{9, 8}, accumulator_offset{24, 6};
  constexpr unsigned scratch_bit = 15, last_bit = 16, first_bit = 17;
  const u32 vectors = chip == Chip::gfx90a ? vgpr_blocks.with((vgprs + wave.agprs.size()) / 8 - 1) |
                                                 accumulator_offset.with(vgprs / 4 - 1)
                                           : vgpr_blocks.with(vgprs / 4 - 1);
  stack.push_back(state_word | vectors | sgpr_blocks.with(gfx9_sgpr_count / 16) |
                  lds.with(lds_blocks));
  stack.push_back(wave.slot | flag(scratch_bit, wave.uses_scratch) | flag(first_bit, first) |
                  flag(last_bit, last));
}

u64 saved_size(Chip chip, std::span<WorkGroup> groups) {
  u64 size = 0;
  for (const WorkGroup& group : groups) size += saved_size(chip, group);
  return size;
}

enum class Direction : u8 { save, restore };

// Copies every wave to its record, or from it.
void transfer(Context& context, const SaveArea& area, std::span<WorkGroup> groups,
              Direction direction) {
  const Chip chip = *context.model.chip;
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

u64 saved_size(Chip chip, const WorkGroup& group) {
  return group.lds.size() + group.waves.size() * Record(chip, group.waves.front(), false).size;
}

void save_waves(Context& context, const SaveArea& area, std::span<WorkGroup> groups) {
  std::vector<u32> stack;
  u64 waves_size = 0;
  if (!groups.empty()) {
    const Chip chip = *context.model.chip;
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
