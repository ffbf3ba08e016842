// The context save area, where a suspended queue's waves are shown to a debugger. The layout is
// the one that rocdbgapi reads, in architecture.cpp's cwsr_record_t and control_stack_iterate:
//
//     header ... control stack | last wave ... first wave ...
//
// The control stack describes each wave in a few words, and ends at a fixed offset.
#pragma once

#include <span>

#include "gpu/context.h"
#include "gpu/work_group.h"

namespace gpu {

struct SaveArea {
  u64 address = 0;
  u64 size = 0;
  u64 control_stack_size = 0;  // With the header.

  [[nodiscard]] u64 room_for_waves() const { return size - control_stack_size; }
};

// kfd_context_save_area_header in Linux's kfd_ioctl.h.
struct SaveAreaHeader {
  // Written at each save. The waves' offset is that of their end.
  struct Contents {
    u32 control_stack_offset, control_stack_size, waves_offset, waves_size;
  } contents;
  u32 debugger_offset, debugger_size;
  u64 error_address;  // Where the runtime wants to be told of the queue's exceptions.
  u32 error_event_id, reserved;
};

// How much of the room for waves a group takes.
u64 saved_size(const isa::Chip& chip, const WorkGroup& group);

void save_waves(Context& context, const SaveArea& area, std::span<WorkGroup> groups);

// The groups must be those that were saved.
void restore_waves(Context& context, const SaveArea& area, std::span<WorkGroup> groups);

}  // namespace gpu
