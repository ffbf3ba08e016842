// The command processor's work on an AQL queue. It finishes each packet before it reads the next.
#pragma once

#include <optional>

#include "gpu/context_save.h"
#include "gpu/dispatch.h"
#include "gpu/queue.h"

namespace gpu {

class ComputeQueue final : public Queue, private isa::Listener {
 public:
  ComputeQueue(Context& context, const Ring& ring, const SaveArea& save_area, u32 doorbell)
      : context_(context), ring_(ring), save_area_(save_area), doorbell_(doorbell) {}

  u64 run() override;
  [[nodiscard]] bool has_waves() const override { return dispatch_.has_value(); }
  void save() override;
  bool restore() override;

 private:
  // What the runtime has been asked to do with the queue's scratch memory.
  enum class ScratchRequest : u8 { none, provide, take_back };

  std::uint32_t doorbell() override { return doorbell_; }
  void interrupt(const isa::Wave& wave, std::uint32_t payload) override;
  void page_fault(std::uint64_t address, bool writing) override;

  [[nodiscard]] u64 packet_address() const;
  aql::QueueDescriptor read_descriptor();
  u64 start_packet();
  u64 start_dispatch();
  u64 run_dispatch();
  bool barrier_is_open(bool needs_all);
  bool run_vendor_packet();
  void finish_packet();

  void ask_runtime(ScratchRequest request, i64 code);
  bool runtime_has_answered();
  i64 signal_value(u64 signal);
  void wake_waiters(const aql::Signal& signal);

  std::span<WorkGroup> groups();
  u64 count_halted_waves();

  Context& context_;
  Ring ring_;
  SaveArea save_area_;
  u32 doorbell_;
  u64 index_ = 0;  // Of the current packet, counted from the queue's first.
  u64 dispatch_count_ = 0;
  u64 start_time_ = 0;
  ScratchRequest scratch_request_ = ScratchRequest::none;
  std::optional<Dispatch> dispatch_;
};

}  // namespace gpu
