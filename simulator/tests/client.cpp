#include "tests/client.h"

namespace testing {

using namespace kfd::abi;

static std::vector<gpu::Model> describe_all(std::initializer_list<const char*> architectures) {
  std::vector<gpu::Model> gpus;
  for (const char* name : architectures) gpus.push_back(gpu::describe(name, gpus.size()));
  return gpus;
}

Client::Client(std::initializer_list<const char*> architectures, support::Chance chance)
    : driver(describe_all(architectures), chance) {}

void Client::run() {
  while (driver.run() != 0) {
  }
}

bool Client::finish(kfd::Call& call) {
  run();
  return kfd::Driver::try_to_finish(call);
}

u64 Client::allocate(u64 size, u32 flags) {
  const u32 gpu_id = device().model.gpu_id;
  AllocateMemory request{next_address_, size, 0, 0, gpu_id, flags};
  next_address_ += round_up(size, page_size) + page_size;
  REQUIRE_EQ(ask(Request::allocate_memory, request), 0);
  last_handle_ = request.handle;
  REQUIRE_EQ(
      ask(Request::map_memory, MapMemory{request.handle, reinterpret_cast<u64>(&gpu_id), 1, 0}), 0);
  return request.va_addr;
}

u32 Client::create_event(EventType type) {
  CreateEvent request{0, 0, type, 1, 0, 0, 0};
  if (event_page_ == 0) {
    event_page_ = allocate(signal_event_limit * sizeof(u64));
    request.event_page_offset = last_handle_;
  }
  REQUIRE_EQ(ask(Request::create_event, request), 0);
  return request.event_id;
}

u64 Client::create_signal(i64 value) {
  const u32 event = create_event();
  const u64 address = allocate(sizeof(gpu::aql::Signal));
  at<gpu::aql::Signal>(address) = {1, value, event_page_ + event * sizeof(u64), event, 0, 0, 0};
  return address;
}

bool Client::was_set(u32 event) {
  EventData data{};
  data.event_id = event;
  WaitEvents wait{reinterpret_cast<u64>(&data), 1, 1, 0, {}};
  REQUIRE_EQ(ask(Request::wait_events, wait), 0);
  return wait.wait_result == WaitResult::complete;
}

CreateQueue Client::create_queue(QueueType type) {
  constexpr u32 read_index_offset = 128;
  CreateQueue queue{};
  queue.gpu_id = device().model.gpu_id;
  queue.queue_type = type;
  queue.queue_percentage = 100;
  queue.ring_size = page_size;
  queue.ring_base_address = allocate(queue.ring_size);
  queue.write_pointer_address = allocate(page_size);
  queue.read_pointer_address = queue.write_pointer_address + read_index_offset;
  queue.ctl_stack_size = page_size;
  queue.ctx_save_restore_size = 2048 * kibibyte;
  queue.ctx_save_restore_address = allocate(queue.ctx_save_restore_size);
  auto& descriptor = at<gpu::aql::QueueDescriptor>(queue.read_pointer_address);
  descriptor.read_index_offset = read_index_offset;
  descriptor.inactive_signal = create_signal(0);
  REQUIRE_EQ(ask(Request::create_queue, queue), 0);
  return queue;
}

gpu::aql::DispatchPacket Client::make_dispatch(u32 groups, u16 items_per_group) {
  constexpr u32 s_endpgm = 0xbf810000;
  constexpr i64 entry_offset = 256;
  gpu::aql::DispatchPacket packet{};
  packet.header.type = gpu::aql::PacketType::dispatch;
  packet.group_size = {items_per_group, 1, 1};
  packet.grid_size = {groups * items_per_group, 1, 1};
  packet.kernel_object = allocate(page_size);
  at<gpu::aql::KernelDescriptor>(packet.kernel_object).entry_offset = entry_offset;
  at<u32>(packet.kernel_object + entry_offset) = s_endpgm;
  return packet;
}

}  // namespace testing
