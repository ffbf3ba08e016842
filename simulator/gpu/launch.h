// The state in which a kernel's waves start, as LLVM's "Initial Kernel Execution State" gives it.
#pragma once

#include <span>

#include "gpu/aql.h"
#include "gpu/context.h"
#include "gpu/work_group.h"

namespace gpu {

using Coordinates = std::array<u32, 3>;

// A dispatch packet, and all that its waves are told.
struct Launch {
  aql::DispatchPacket packet;
  aql::KernelDescriptor kernel;
  aql::QueueDescriptor queue;
  u64 packet_address;
  u64 queue_address;
  u64 dispatch_id;
  u32 packet_index;  // In the ring.

  [[nodiscard]] u32 lanes() const;
  [[nodiscard]] u64 scratch_per_wave(const Model& model) const;  // What the queue has, in bytes.
  [[nodiscard]] bool lacks_scratch(const Model& model) const;

  [[nodiscard]] u64 group_count() const;
  // Groups are numbered with x running fastest.
  [[nodiscard]] Coordinates group_id(u64 number) const;
  // A group at the far edge of the grid may be smaller than the rest.
  [[nodiscard]] Coordinates group_size(const Coordinates& id) const;
  [[nodiscard]] u32 wave_count(const Coordinates& id) const;

  // Makes a group, with one wave in each of the slots.
  [[nodiscard]] WorkGroup make_group(const Context& context, const Coordinates& id,
                                     std::span<const u32> slots) const;
};

}  // namespace gpu
