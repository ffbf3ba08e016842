#include "gpu/dispatch.h"

#include <algorithm>
#include <cinttypes>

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

Dispatch::Dispatch(Context& context, const Launch& launch, u64 room)
    : context_(context), launch_(launch) {
  context.processor();  // Fails now if this GPU runs no code.
  check(launch.packet);
  group_count_ = launch.group_count();
  if (group_count_ == 0) return;

  u32 slots = context.model.max_waves();
  if (launch.packet.private_segment_size != 0) {
    slots = std::min(slots, aql::QueueDescriptor::scratch_slots.of(launch.queue.scratch_ring_size));
  }
  while (slots > 0) free_slots_.push_back(--slots);

  // No group is bigger than the first.
  max_groups_ = 1;
  max_groups_ = start_group() ? room / saved_size(*context.model.chip, groups_.front()) : 0;
  if (max_groups_ == 0) support::fail("a work-group needs more registers or scratch than there is");
}

bool Dispatch::start_group() {
  if (started_ == group_count_ || groups_.size() == max_groups_) return false;
  const Coordinates id = launch_.group_id(started_);
  const u32 waves = launch_.wave_count(id);
  if (waves > free_slots_.size()) return false;
  const std::vector<u32> slots(free_slots_.rbegin(), free_slots_.rbegin() + waves);
  free_slots_.resize(free_slots_.size() - waves);
  groups_.push_back(launch_.make_group(context_, id, slots));
  ++started_;
  return true;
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
  u64 work = 0;
  while (start_group()) ++work;
  for (WorkGroup& group : groups_) {
    work += group.run(processor, listener);
    retire(group);
  }
  std::erase_if(groups_, [](const WorkGroup& group) { return group.waves.empty(); });
  return work;
}

}  // namespace gpu
