// The state of new waves, and how it is saved for a debugger.
#include "gpu/dispatch.h"
#include "tests/client.h"

namespace launch_test {

using namespace gpu::aql;
using testing::Client;

// Groups of 10 by 8 by 2 in a grid of 25 by 8 by 4.
gpu::Launch example() {
  gpu::Launch launch{};
  launch.packet.group_size = {10, 8, 2};
  launch.packet.grid_size = {25, 8, 4};
  launch.packet.group_segment_size = 600;
  launch.packet.kernel_object = 0x1000;
  launch.packet.kernarg_address = 0x700000002;
  launch.kernel.entry_offset = 0x100;
  launch.kernel.properties =
      properties::scratch_resource.with(1) | properties::kernarg_pointer.with(1);
  launch.kernel.resources1 = resources1::vgpr_blocks.with(1);
  launch.kernel.resources2 = resources2::user_sgprs.with(6) | resources2::group_id[0].with(1) |
                             resources2::group_id[2].with(1) | resources2::scratch.with(1) |
                             resources2::last_item_dimension.with(2);
  launch.queue.scratch_ring_size = gpu::describe("gfx906", 0).scratch_units_per_wave.with(3);
  return launch;
}

gpu::WorkGroup last_group(Client& client, const gpu::Launch& launch) {
  const gpu::Coordinates id = launch.group_id(launch.group_count() - 1);
  const std::array<u32, 3> slots = {7, 9, 11};
  return launch.make_group(client.device().context, id,
                           std::span(slots).first(launch.wave_count(id)));
}

TEST_CASE("a wave starts with what its kernel asks for") {
  Client client;
  const gpu::WorkGroup group = last_group(client, example());
  CHECK_EQ(group.waves.size(), 2);  // At the grid's edge, the group is 5 by 8 by 2.
  const isa::Wave& wave = group.waves[1];
  CHECK_EQ(wave.pc, 0x1100);
  CHECK_EQ(wave.exec(), 0xffff);
  CHECK_EQ(wave.pair(4), 0x700000002);
  CHECK_EQ(wave.sgprs[6], 2);
  CHECK_EQ(wave.sgprs[7], 1);
  CHECK_EQ(wave.sgprs[8], 9 * 3 * kibibyte);
  CHECK_EQ(wave.lds.size(), 1024);
  CHECK_EQ(wave.vgprs.size(), 8);
  CHECK(wave.vgprs[0][3] == 2);
  CHECK(wave.vgprs[1][3] == 5);
  CHECK(wave.vgprs[2][3] == 1);
}

TEST_CASE("gfx90a packs the item ids and has accumulators") {
  Client client({"gfx90a"});
  const gpu::WorkGroup group = last_group(client, example());
  CHECK_EQ(group.waves[1].vgprs[0][3], 2 | 5 << 10 | 1 << 20);
  CHECK_EQ(group.waves[1].vgprs.size(), 4);
  CHECK_EQ(group.waves[1].agprs.size(), 12);
}

TEST_CASE("gfx1030 has waves of 32") {
  Client client({"gfx1030"});
  gpu::Launch launch = example();
  launch.kernel.properties |= properties::waves_of_32.with(1);
  const gpu::WorkGroup group = last_group(client, launch);
  CHECK_EQ(group.waves.size(), 3);
  CHECK_EQ(group.waves[0].pair(isa::sgpr::exec), 0xffffffff);
  CHECK_EQ(group.waves[0].sgprs[3], 2U << 21);  // Scratch is interleaved by 32 lanes.
}

TEST_CASE("architected scratch starts at the wave's own slot") {
  gpu::Launch launch = example();
  launch.queue.scratch_address = gibibyte;
  Client cdna3({"gfx942"});
  CHECK_EQ(last_group(cdna3, launch).waves[1].pair(isa::sgpr::flat_scratch),
           gibibyte + 9 * 3 * kibibyte);
  Client rdna3({"gfx1100"});
  const gpu::WorkGroup group = last_group(rdna3, launch);
  CHECK_EQ(group.waves[1].flat_scratch, gibibyte + 9 * 3 * 256);
  CHECK_EQ(group.waves[1].sgprs[8], 0);
}

TEST_CASE("the ttmps say where a wave belongs") {
  gpu::Launch launch = example();
  launch.packet_index = 5;
  const auto ttmp = [&](const char* chip, unsigned number) {
    Client client({chip});
    return last_group(client, launch).waves[1].ttmp(number);
  };
  CHECK_EQ(ttmp("gfx1100", 6), 5);
  CHECK_EQ(ttmp("gfx942", 11), 5 << 6 | 1);
  CHECK_EQ(ttmp("gfx1201", 7), 1 << 16);
  CHECK_EQ(ttmp("gfx1201", 8), 1 << 30 | 1 << 25 | 5);
  CHECK_EQ(ttmp("gfx1201", 9), 2);
}

TEST_CASE("a gpu in the topology only runs nothing") {
  Client client({"gfx1036"});
  CHECK_THROWS_WITH(gpu::Dispatch(client.device().context, example(), gibibyte),
                    doctest::Contains("in the topology only"));
}

// The offsets are those that amd-dbgapi works out, going down from the end of the waves.
TEST_CASE("a debugger changes waves in the save area") {
  Client client;
  gpu::Context& context = client.device().context;
  const gpu::SaveArea area{client.allocate(64 * kibibyte), 64 * kibibyte, page_size};
  gpu::WorkGroup group = last_group(client, example());
  group.lds[5] = std::byte{77};
  gpu::save_waves(context, area, {&group, 1});

  const auto header = client.at<gpu::SaveAreaHeader>(area.address).contents;
  CHECK_EQ(header.control_stack_size, 6 * sizeof(u32));
  CHECK_EQ(header.control_stack_offset + header.control_stack_size,
           header.waves_offset - header.waves_size);
  const u32* stack = &client.at<u32>(area.address + header.control_stack_offset);
  CHECK_EQ(stack[2], 0x800005c1);
  CHECK_EQ(stack[3], 0x28007);
  CHECK_EQ(stack[5], 0x18009);

  const u64 lds = area.address + header.waves_offset - 64 - 1024;
  const u64 hardware = lds - 32 * sizeof(u32);
  const u64 sgprs = hardware - 112 * sizeof(u32);
  const u64 vgprs = sgprs - 8 * sizeof(isa::VectorRegister);
  CHECK_EQ(client.at<u8>(lds + 5), 77);
  client.at<u32>(hardware + sizeof(u32)) += 4;
  client.at<u32>(sgprs + 3 * sizeof(u32)) = 33;
  client.at<u32>(vgprs + sizeof(isa::VectorRegister)) = 44;
  gpu::restore_waves(context, area, {&group, 1});
  CHECK_EQ(group.waves[0].pc, 0x1104);
  CHECK_EQ(group.waves[0].sgprs[3], 33);
  CHECK_EQ(group.waves[0].vgprs[1][0], 44);
  CHECK_EQ(group.waves[1].pc, 0x1100);
}

}  // namespace launch_test
