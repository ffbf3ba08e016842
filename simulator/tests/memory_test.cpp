// Allocations, page tables and events.
#include <sys/mman.h>

#include "tests/client.h"

namespace memory_test {

using namespace kfd::abi;
using testing::Client;

bool can_read(Client& client, u64 address, size_t size) {
  std::vector<std::byte> bytes(size);
  return client.device().memory.read(address, bytes);
}

TEST(only_mapped_pages_can_be_reached) {
  Client client({"gfx906", "gfx90a"});
  const u64 address = client.allocate(100);
  CHECK(can_read(client, address, page_size));
  CHECK(!can_read(client, address + 1, page_size));
  CHECK(!can_read(client, address - 1, 1));
  CHECK(!can_read(client, reinterpret_cast<u64>(&address), 1));
  CHECK(client.process().devices.back().memory.find(address) == nullptr);
  CHECK_EQUAL(client.ask(Request::free_memory, FreeMemory{client.last_handle()}), 0);
  CHECK(!can_read(client, address, 1));
  CHECK_EQUAL(client.ask(Request::free_memory, FreeMemory{client.last_handle()}), -EINVAL);
}

TEST(read_only_pages_cannot_be_written) {
  Client client;
  const u64 address = client.allocate(page_size, 0);
  u64 expected = 0;
  CHECK(!client.device().memory.write(address, std::as_bytes(std::span(&expected, 1))));
  CHECK(!client.device().memory.compare_exchange(address, 4, expected, 1));
}

TEST(the_program_and_the_gpu_share_the_same_pages) {
  Client client;
  const u64 address = client.allocate(page_size);
  const kfd::Allocations& allocations = client.process().allocations;
  auto* page = static_cast<u64*>(
      mmap(nullptr, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, allocations.file(),
           static_cast<off_t>(allocations.find(client.last_handle()).offset)));
  page[1] = 40;
  client.device().context.atomic_add(address + sizeof(u64), 2);
  CHECK_EQUAL(page[1], 42);
  munmap(page, page_size);
}

TEST(pinned_pages_stay_in_the_program) {
  alignas(page_size) static std::array<u64, page_size / sizeof(u64)> page = {5};
  Client client;
  const u32 gpu_id = client.device().model.gpu_id;
  AllocateMemory pin{gibibyte, page_size,
                     0,        reinterpret_cast<u64>(&page),
                     gpu_id,   memory_flag::user_pointer | memory_flag::writable};
  client.ask(Request::allocate_memory, pin);
  CHECK_EQUAL(client.last_call().share.size, 0);
  client.ask(Request::map_memory, MapMemory{pin.handle, reinterpret_cast<u64>(&gpu_id), 1, 0});
  client.device().context.atomic_add(gibibyte, 2);
  CHECK_EQUAL(page[0], 7);
}

TEST(the_gpus_memory_runs_out) {
  Client client;
  client.allocate(gpu::memory_size - page_size, memory_flag::vram);
  AllocateMemory more{0, 2 * page_size, 0, 0, client.device().model.gpu_id, memory_flag::vram};
  CHECK_EQUAL(client.ask(Request::allocate_memory, more), -ENOMEM);
}

TEST(an_unknown_request_ends_the_simulation) {
  Client client;
  CHECK_THROWS(client.ask(static_cast<Request>(0x22), u64{}), "KFD request 0x22");
}

TEST(an_event_that_is_set_satisfies_one_wait) {
  Client client;
  const u32 event = client.create_event();
  CHECK(!client.was_set(event));
  client.ask(Request::set_event, NameEvent{event, 0});
  CHECK(client.was_set(event));
  CHECK(!client.was_set(event));
}

TEST(a_wait_for_all_blocks_until_the_last_event) {
  Client client;
  std::array<EventData, 2> data{};
  for (EventData& each : data) each.event_id = client.create_event();
  const WaitEvents wait{reinterpret_cast<u64>(&data), 2, 1, wait_forever, {}};
  CHECK_EQUAL(client.ask(Request::wait_events, WaitEvents(wait)), Client::blocked);
  kfd::Call& call = client.last_call();
  client.process().events.set(data[0].event_id);
  CHECK(!client.finish(call));
  client.process().events.set(data[1].event_id);
  CHECK(client.finish(call));
  CHECK_EQUAL(call.arguments<WaitEvents>().wait_result, WaitResult::complete);
}

TEST(an_events_age_shows_a_signal_that_another_thread_took) {
  Client client;
  EventData data{};
  data.event_id = client.create_event();
  data.last_event_age = 1;
  client.process().events.set(data.event_id);
  CHECK(client.was_set(data.event_id));
  const WaitEvents wait{reinterpret_cast<u64>(&data), 1, 0, wait_forever, {}};
  CHECK_EQUAL(client.ask(Request::wait_events, WaitEvents(wait)), 0);
  CHECK_EQUAL(data.last_event_age, 2);
  CHECK_EQUAL(client.ask(Request::wait_events, WaitEvents(wait)), Client::blocked);

  kfd::Call& call = client.last_call();
  client.process().events.destroy(data.event_id);
  CHECK(client.finish(call));
  CHECK_EQUAL(call.result, -EIO);
}

}  // namespace memory_test
