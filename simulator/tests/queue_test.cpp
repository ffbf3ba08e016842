// AQL and SDMA packets.
#include "tests/client.h"

namespace queue_test {

using namespace gpu::aql;
using kfd::abi::QueueType;
using testing::Client;

BarrierPacket barrier(PacketType type, u64 first, u64 second) {
  return {{type, 0}, {}, {first, 0, second}};
}

TEST_CASE("a finished packet is released and signalled") {
  Client client;
  const auto queue = client.create_queue(QueueType::aql);
  const u64 done = client.submit(queue, barrier(PacketType::barrier_and, 0, 0));
  client.run();
  CHECK_EQ(client.at<u64>(queue.read_pointer_address), 1);
  CHECK_EQ(client.at<PacketType>(queue.ring_base_address), PacketType::invalid);
  CHECK_EQ(client.at<Signal>(done).value, 0);
  CHECK(client.was_set(client.at<Signal>(done).event_id));
}

TEST_CASE("barriers wait for their signals") {
  Client client;
  const auto queue = client.create_queue(QueueType::aql);
  const u64 first = client.create_signal(1);
  const u64 second = client.create_signal(1);
  client.submit(queue, barrier(PacketType::barrier_or, first, second));
  client.submit(queue, barrier(PacketType::barrier_and, first, second));
  client.submit(queue, BarrierValuePacket{{{PacketType::vendor, 0}, VendorFormat::barrier_value},
                                          first,
                                          0x10,
                                          0xf0,
                                          BarrierValuePacket::Condition::equal});
  const auto packets_done_after = [&](u64 signal, i64 value) {
    client.at<Signal>(signal).value = value;
    client.run();
    return client.at<u64>(queue.read_pointer_address);
  };
  CHECK_EQ(packets_done_after(first, 1), 0);
  CHECK_EQ(packets_done_after(second, 0), 1);
  CHECK_EQ(packets_done_after(first, 0), 2);
  CHECK_EQ(packets_done_after(first, 0x13), 3);
}

TEST_CASE("an unknown packet ends the simulation") {
  Client client;
  client.submit(client.create_queue(QueueType::aql), Header{PacketType::agent_dispatch, 0});
  CHECK_THROWS_WITH(client.run(), doctest::Contains("AQL packets of type 4"));
}

TEST_CASE("a dispatch waits for scratch memory") {
  Client client;
  client.device().context.launch_mode = gpu::LaunchMode::halt;
  const auto queue = client.create_queue(QueueType::aql);
  auto packet = client.make_dispatch(1, 64);
  packet.private_segment_size = 32;
  client.submit(queue, packet);
  client.run();
  auto& descriptor = client.at<QueueDescriptor>(queue.read_pointer_address);
  auto& inactive = client.at<Signal>(descriptor.inactive_signal);
  CHECK_EQ(inactive.value, scratch_request::for_waves_of_64);
  CHECK(client.was_set(inactive.event_id));

  descriptor.scratch_ring_size = QueueDescriptor::scratch_slots.with(4) |
                                 gpu::describe("gfx906", 0).scratch_units_per_wave.with(2);
  client.run();
  CHECK(!client.process().queue(0).engine->has_waves());
  inactive.value = 0;
  client.run();
  CHECK(client.process().queue(0).engine->has_waves());
}

TEST_CASE("a bad address in a packet is a page fault") {
  Client client;
  const u32 fault_event = client.create_event(kfd::abi::EventType::memory);
  client.submit(client.create_queue(QueueType::aql), barrier(PacketType::barrier_and, 0x5010, 0));
  client.run();
  CHECK(client.was_set(fault_event));
  CHECK_EQ(client.device().fault->va, 0x5000);
}

// Runs the words on a new SDMA queue, and returns how many of them it got through.
u64 run_copy_engine(Client& client, const std::vector<u32>& words) {
  const auto queue = client.create_queue(QueueType::sdma);
  std::copy(words.begin(), words.end(), &client.at<u32>(queue.ring_base_address));
  client.at<u64>(queue.write_pointer_address) = words.size() * sizeof(u32);
  client.run();
  return client.at<u64>(queue.read_pointer_address) / sizeof(u32);
}

TEST_CASE("the copy engine fills copies and waits") {
  Client client;
  const u32 page = client.allocate(page_size);
  const std::vector<u32> words = {
      0x8000000b, page, 0, 0x04030201, 4,                  // Fill two words.
      1,          4,    0, page + 1,   0,   page + 16, 0,  // Copy five bytes.
      0xb0000008, page, 0, 1,          ~0U, 0,             // Wait for a value that never comes.
  };
  CHECK_EQ(run_copy_engine(client, words), 12);
  CHECK_EQ(client.at<u64>(page + 8), 0);
  CHECK_EQ(client.at<u64>(page + 16), 0x0201040302);
}

TEST_CASE("the copy engine copies boxes") {
  Client client;
  const u32 from = client.allocate(page_size);
  const u32 to = client.allocate(page_size);
  for (u8 index = 0; index < 64; ++index) client.at<u8>(from + index) = index;
  // Two rows of two 16-bit elements, from (1, 2) in rows of eight, to rows of two.
  run_copy_engine(client,
                  {0x20000401, from, 0, 0x20001, 7 << 13, 0, to, 0, 0, 1 << 13, 0, 0x10001, 0});
  CHECK_EQ(client.at<u64>(to), 0x3534333225242322);
  CHECK_THROWS_WITH(run_copy_engine(client, {0x0101}), doctest::Contains("SDMA packet 0x00000101"));
}

}  // namespace queue_test
