#include "gpu/compute_queue.h"

#include "support/system.h"

namespace gpu {
namespace {

using aql::PacketType;
using aql::QueueDescriptor;

bool holds(const aql::BarrierValuePacket& barrier, i64 signal_value) {
  using enum aql::BarrierValuePacket::Condition;
  const i64 value = signal_value & barrier.mask;
  switch (barrier.condition) {
    case equal:
      return value == barrier.value;
    case not_equal:
      return value != barrier.value;
    case less:
      return value < barrier.value;
    case greater_or_equal:
      return value >= barrier.value;
  }
  support::fail("unknown condition %u in a barrier packet", static_cast<u32>(barrier.condition));
}

// The runtime sends PM4 commands only to flush caches, which are not modelled.
void check_pm4_commands(Context& context, const aql::Pm4Packet& packet) {
  constexpr Field buffer_words{0, 20}, opcode{8, 8}, words_after_second{16, 14};
  constexpr u32 nop = 0x10, acquire_memory = 0x58;
  for (u32 word = 0; word < buffer_words.of(packet.size_and_flags);) {
    const auto header = context.read<u32>(packet.commands + word * sizeof(u32));
    if (opcode.of(header) != nop && opcode.of(header) != acquire_memory) {
      support::fail("the PM4 command %#x is not simulated", opcode.of(header));
    }
    word += 2 + words_after_second.of(header);
  }
}

}  // namespace

u64 ComputeQueue::run() {
  if (dispatch_) return run_dispatch();
  if (!runtime_has_answered()) return 0;
  // A doorbell is only a store to memory, so the write index is watched instead.
  index_ = context_.read<u64>(ring_.read_pointer);
  return index_ < context_.read<u64>(ring_.write_pointer) ? start_packet() : 0;
}

u64 ComputeQueue::packet_address() const {
  return ring_.address + index_ * aql::packet_size % ring_.size;
}

QueueDescriptor ComputeQueue::read_descriptor() {
  return context_.read<QueueDescriptor>(ring_.read_pointer);
}

u64 ComputeQueue::start_packet() {
  start_time_ = read_clock();
  const auto type = context_.read<PacketType>(packet_address());
  switch (type) {
    case PacketType::invalid:  // It is still being written.
      return 0;
    case PacketType::dispatch:
      return start_dispatch();
    case PacketType::barrier_and:
    case PacketType::barrier_or:
      if (!barrier_is_open(type == PacketType::barrier_and)) return 0;
      break;
    case PacketType::vendor:
      if (!run_vendor_packet()) return 0;
      break;
    default:
      support::fail("AQL packets of type %u are not simulated", static_cast<u32>(type));
  }
  finish_packet();
  return 1;
}

u64 ComputeQueue::start_dispatch() {
  Launch launch{};
  launch.packet_address = packet_address();
  launch.packet = context_.read<aql::DispatchPacket>(launch.packet_address);
  launch.kernel = context_.read<aql::KernelDescriptor>(launch.packet.kernel_object);
  launch.queue = read_descriptor();
  launch.queue_address = ring_.read_pointer - launch.queue.read_index_offset;
  launch.dispatch_id = index_;
  launch.packet_index = (launch.packet_address - ring_.address) / aql::packet_size;
  if (launch.lacks_scratch(context_.model)) {
    ask_runtime(ScratchRequest::provide, launch.lanes() == 32
                                             ? aql::scratch_request::for_waves_of_32
                                             : aql::scratch_request::for_waves_of_64);
    return 1;
  }
  dispatch_.emplace(context_, launch, save_area_.room_for_waves(),
                    context_.chance.fork(doorbell_).fork(dispatch_count_++));
  context_.note_dispatch();
  // With a seed, the driver may yet hold the dispatch back.
  return context_.chance ? 1 : 1 + run_dispatch();
}

u64 ComputeQueue::run_dispatch() {
  const u64 work = dispatch_->run(*this);
  if (!dispatch_->finished()) return work;
  dispatch_.reset();
  if (QueueDescriptor::use_scratch_once.of(read_descriptor().properties) != 0) {
    ask_runtime(ScratchRequest::take_back, aql::scratch_request::take_back);
  }
  finish_packet();
  return work;
}

bool ComputeQueue::barrier_is_open(bool needs_all) {
  bool any_open = false;
  bool all_open = true;
  for (const u64 signal : context_.read<aql::BarrierPacket>(packet_address()).signals) {
    if (signal == 0) continue;
    const bool open = signal_value(signal) == 0;
    any_open |= open;
    all_open &= open;
  }
  return all_open || (any_open && !needs_all);
}

// Returns whether the packet is done.
bool ComputeQueue::run_vendor_packet() {
  const aql::VendorFormat format = context_.read<aql::VendorPacket>(packet_address()).format;
  if (format == aql::VendorFormat::barrier_value) {
    const auto barrier = context_.read<aql::BarrierValuePacket>(packet_address());
    return barrier.signal == 0 || holds(barrier, signal_value(barrier.signal));
  }
  if (format != aql::VendorFormat::pm4_commands) {
    support::fail("vendor packets of format %u are not simulated", static_cast<u32>(format));
  }
  check_pm4_commands(context_, context_.read<aql::Pm4Packet>(packet_address()));
  return true;
}

void ComputeQueue::finish_packet() {
  const auto signal = context_.read<u64>(packet_address() + aql::completion_signal_offset);
  const bool profiling = QueueDescriptor::profiling.of(read_descriptor().properties) != 0;
  context_.write(packet_address(), PacketType::invalid);
  context_.write(ring_.read_pointer, index_ + 1);
  if (signal == 0) return;
  if (profiling) {
    context_.write(signal + offsetof(aql::Signal, start_time), start_time_);
    context_.write(signal + offsetof(aql::Signal, end_time), read_clock());
  }
  // Its owner may free the signal as soon as the value changes.
  const auto before = context_.read<aql::Signal>(signal);
  context_.atomic_add(signal + offsetof(aql::Signal, value), -1);
  wake_waiters(before);
}

void ComputeQueue::ask_runtime(ScratchRequest request, i64 code) {
  const u64 signal = read_descriptor().inactive_signal;
  scratch_request_ = request;
  context_.write(signal + offsetof(aql::Signal, value), code);
  wake_waiters(context_.read<aql::Signal>(signal));
}

bool ComputeQueue::runtime_has_answered() {
  if (scratch_request_ == ScratchRequest::none) return true;
  const QueueDescriptor descriptor = read_descriptor();
  const bool waiting = scratch_request_ == ScratchRequest::provide
                           ? signal_value(descriptor.inactive_signal) != 0
                           : QueueDescriptor::use_scratch_once.of(descriptor.properties) != 0;
  if (!waiting) scratch_request_ = ScratchRequest::none;
  return !waiting;
}

i64 ComputeQueue::signal_value(u64 signal) {
  return context_.read<i64>(signal + offsetof(aql::Signal, value));
}

void ComputeQueue::wake_waiters(const aql::Signal& signal) {
  if (signal.event_mailbox == 0) return;
  context_.write(signal.event_mailbox, u64{signal.event_id});
  context_.interrupts.signal(signal.event_id);
}

void ComputeQueue::interrupt(const isa::Wave& wave, std::uint32_t payload) {
  constexpr Field doorbell{0, 10}, exceptions{10, 14};
  if ((wave.status & isa::status::priv) != 0) {
    context_.interrupts.queue_exception(doorbell.of(payload), exceptions.of(payload));
  } else {
    context_.interrupts.signal(payload);
  }
}

void ComputeQueue::page_fault(std::uint64_t address, bool writing) {
  context_.interrupts.page_fault(address, writing);
}

std::span<WorkGroup> ComputeQueue::groups() {
  return dispatch_ ? dispatch_->groups() : std::span<WorkGroup>();
}

void ComputeQueue::save() { save_waves(context_, save_area_, groups()); }

bool ComputeQueue::restore() {
  const u64 halted = count_halted_waves();
  restore_waves(context_, save_area_, groups());
  return count_halted_waves() < halted;
}

u64 ComputeQueue::count_halted_waves() {
  u64 count = 0;
  for (const WorkGroup& group : groups()) {
    for (const isa::Wave& wave : group.waves) count += wave.halted() ? 1 : 0;
  }
  return count;
}

}  // namespace gpu
