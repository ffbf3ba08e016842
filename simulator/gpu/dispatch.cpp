#include "gpu/dispatch.h"

#include <algorithm>
#include <cinttypes>
#include <numeric>

#include "gpu/context_save.h"
#include "support/system.h"

namespace gpu {
namespace {

constexpr u64 max_group_size = 1024;

void check(const aql::DispatchPacket& packet) {
  const u64 items = u64{packet.group_size[0]} * packet.group_size[1] * packet.group_size[2];
  if (items == 0 || items > max_group_size) {
    support::fail("a dispatch has work-groups of %" PRIu64 " items", items);
  }
  if (packet.group_segment_size > lds_size) {
    support::fail("a dispatch asks for %u bytes of LDS", packet.group_segment_size);
  }
}

}  // namespace

Dispatch::Dispatch(Context& context, const Launch& launch, u64 room, support::Chance chance)
    : context_(context), launch_(launch), chance_(chance) {
  context.processor();  // Fails now if this GPU runs no code.
  check(launch.packet);
  group_count_ = launch.group_count();
  if (group_count_ == 0) return;

  u32 slots = context.model.max_waves();
  if (launch.packet.private_segment_size != 0) {
    slots = std::min(slots, aql::QueueDescriptor::scratch_slots.of(launch.queue.scratch_ring_size));
  }
  while (slots > 0) free_slots_.push_back(--slots);

  // No group is bigger than group 0.
  if (const u32 waves = launch.wave_count({}); waves <= free_slots_.size()) {
    const WorkGroup biggest = launch.make_group(context, {}, std::span(free_slots_).first(waves));
    max_groups_ = room / saved_size(*context.model.chip, biggest);
    // The work-groups of a compute unit divide its LDS among them.
    if (!biggest.lds.empty()) {
      max_groups_ = std::min(max_groups_, compute_units * (lds_size / biggest.lds.size()));
    }
  }
  if (max_groups_ == 0) support::fail("a work-group needs more registers or scratch than there is");

  chance_.shuffle(free_slots_);
  next_group_ = chance_.below(group_count_);
  stride_ += chance_.below(group_count_);
  while (std::gcd(stride_, group_count_) != 1) ++stride_;
}

bool Dispatch::can_start_group() const {
  return started_ < group_count_ && groups_.size() < max_groups_ &&
         launch_.wave_count(launch_.group_id(next_group_)) <= free_slots_.size();
}

void Dispatch::start_group() {
  const Coordinates id = launch_.group_id(next_group_);
  const u32 waves = launch_.wave_count(id);
  const std::vector<u32> slots(free_slots_.rbegin(), free_slots_.rbegin() + waves);
  free_slots_.resize(free_slots_.size() - waves);
  groups_.push_back(launch_.make_group(context_, id, slots));
  if (chance_) groups_.back().take_liberties(support::Chance(chance_.next()));
  next_group_ = (next_group_ + stride_) % group_count_;
  ++started_;
}

// Starts all that fit, or with a seed only some. Nothing is drawn on an idle turn, since the number
// of those depends on the host.
u64 Dispatch::start_groups() {
  if (!can_start_group()) return 0;
  const u64 most = chance_ ? chance_.skewed_below(compute_units) : max_groups_;
  u64 count = 0;
  for (; count < most && can_start_group(); ++count) start_group();
  return std::max<u64>(count, 1);
}

void Dispatch::retire(WorkGroup& group) {
  for (const ResidentWave& wave : group.waves) {
    if (wave.ended) free_slots_.push_back(wave.slot);
  }
  std::erase_if(group.waves, [](const ResidentWave& wave) { return wave.ended; });
}

u64 Dispatch::run(isa::Listener& listener) {
  isa::Processor& processor = context_.processor();
  processor.invalidate_code();  // A debugger may set a breakpoint at any time.
  u64 work = start_groups();
  for (WorkGroup& group : groups_) {
    work += group.run(processor, listener);
    retire(group);
  }
  std::erase_if(groups_, [](const WorkGroup& group) { return group.waves.empty(); });
  return work;
}

}  // namespace gpu
