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

TEST_CASE("only mapped pages can be reached") {
  Client client({"gfx906", "gfx90a"});
  const u64 address = client.allocate(100);
  CHECK(can_read(client, address, page_size));
  CHECK(!can_read(client, address + 1, page_size));
  CHECK(!can_read(client, address - 1, 1));
  CHECK(!can_read(client, reinterpret_cast<u64>(&address), 1));
  CHECK(client.process().devices.back().memory.find(address) == nullptr);
  CHECK_EQ(client.ask(Request::free_memory, FreeMemory{client.last_handle()}), 0);
  CHECK(!can_read(client, address, 1));
  CHECK_EQ(client.ask(Request::free_memory, FreeMemory{client.last_handle()}), -EINVAL);
}

TEST_CASE("read only pages cannot be written") {
  Client client;
  const u64 address = client.allocate(page_size, 0);
  u64 expected = 0;
  CHECK(!client.device().memory.write(address, std::as_bytes(std::span(&expected, 1))));
  CHECK(!client.device().memory.compare_exchange(address, 4, expected, 1));
}

TEST_CASE("the program and the gpu share the same pages") {
  Client client;
  const u64 address = client.allocate(page_size);
  const kfd::Allocations& allocations = client.process().allocations;
  auto* page = static_cast<u64*>(
      mmap(nullptr, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, allocations.file(),
           static_cast<off_t>(allocations.find(client.last_handle()).offset)));
  page[1] = 40;
  client.device().context.atomic_add(address + sizeof(u64), 2);
  CHECK_EQ(page[1], 42);
  munmap(page, page_size);
}

TEST_CASE("pinned pages stay in the program") {
  alignas(page_size) static std::array<u64, page_size / sizeof(u64)> page = {5};
  Client client;
  const u32 gpu_id = client.device().model.gpu_id;
  AllocateMemory pin{gibibyte, page_size,
                     0,        reinterpret_cast<u64>(&page),
                     gpu_id,   memory_flag::user_pointer | memory_flag::writable};
  client.ask(Request::allocate_memory, pin);
  CHECK_EQ(client.last_call().share.size, 0);
  client.ask(Request::map_memory, MapMemory{pin.handle, reinterpret_cast<u64>(&gpu_id), 1, 0});
  client.device().context.atomic_add(gibibyte, 2);
  CHECK_EQ(page[0], 7);
}

TEST_CASE("the gpu's memory runs out") {
  Client client;
  client.allocate(gpu::memory_size - page_size, memory_flag::vram);
  AllocateMemory more{0, 2 * page_size, 0, 0, client.device().model.gpu_id, memory_flag::vram};
  CHECK_EQ(client.ask(Request::allocate_memory, more), -ENOMEM);
}

TEST_CASE("an unknown request ends the simulation") {
  Client client;
  CHECK_THROWS_WITH(client.ask(static_cast<Request>(0x22), u64{}),
                    doctest::Contains("KFD request 0x22"));
}

TEST_CASE("an event that is set satisfies one wait") {
  Client client;
  const u32 event = client.create_event();
  CHECK(!client.was_set(event));
  client.ask(Request::set_event, NameEvent{event, 0});
  CHECK(client.was_set(event));
  CHECK(!client.was_set(event));
}

TEST_CASE("a wait for all blocks until the last event") {
  Client client;
  std::array<EventData, 2> data{};
  for (EventData& each : data) each.event_id = client.create_event();
  const WaitEvents wait{reinterpret_cast<u64>(&data), 2, 1, wait_forever, {}};
  CHECK_EQ(client.ask(Request::wait_events, WaitEvents(wait)), Client::blocked);
  kfd::Call& call = client.last_call();
  client.process().events.set(data[0].event_id);
  CHECK(!client.finish(call));
  client.process().events.set(data[1].event_id);
  CHECK(client.finish(call));
  CHECK_EQ(call.arguments<WaitEvents>().wait_result, WaitResult::complete);
}

TEST_CASE("an event's age shows a signal that another thread took") {
  Client client;
  EventData data{};
  data.event_id = client.create_event();
  data.last_event_age = 1;
  client.process().events.set(data.event_id);
  CHECK(client.was_set(data.event_id));
  const WaitEvents wait{reinterpret_cast<u64>(&data), 1, 0, wait_forever, {}};
  CHECK_EQ(client.ask(Request::wait_events, WaitEvents(wait)), 0);
  CHECK_EQ(data.last_event_age, 2);
  CHECK_EQ(client.ask(Request::wait_events, WaitEvents(wait)), Client::blocked);

  kfd::Call& call = client.last_call();
  client.process().events.destroy(data.event_id);
  CHECK(client.finish(call));
  CHECK_EQ(call.result, -EIO);
}

}  // namespace memory_test
