// The HSA runtime's structures that the command processor reads: packets, signals, the queue's
// descriptor and a kernel's. They follow rocr-runtime's hsa.h, amd_hsa_signal.h and
// amd_hsa_queue.h, and LLVM's AMDHSAKernelDescriptor.h.
#pragma once

#include <array>

#include "support/types.h"

namespace gpu::aql {

constexpr u64 packet_size = 64;

enum class PacketType : u8 { vendor, invalid, dispatch, barrier_and, agent_dispatch, barrier_or };
enum class VendorFormat : u8 { pm4_commands = 1, barrier_value = 2 };

struct Header {
  PacketType type;
  u8 barrier_and_fences;
};

struct DispatchPacket {
  Header header;
  u16 dimensions;
  std::array<u16, 3> group_size;
  u16 reserved;
  std::array<u32, 3> grid_size;  // In work-items.
  u32 private_segment_size;
  u32 group_segment_size;
  u64 kernel_object;
  u64 kernarg_address;
};

struct BarrierPacket {
  Header header;
  std::array<u16, 3> reserved;
  std::array<u64, 5> signals;
};

struct VendorPacket {
  Header header;
  VendorFormat format;
};

struct Pm4Packet {
  VendorPacket vendor;
  u32 jump_header;
  u64 commands;
  u32 size_and_flags;
};

struct BarrierValuePacket {
  enum class Condition : u32 { equal, not_equal, less, greater_or_equal };

  VendorPacket vendor;
  u64 signal;
  i64 value;
  i64 mask;
  Condition condition;
};

// Every packet ends with the address of the signal to decrement.
constexpr u64 completion_signal_offset = 56;

// amd_signal_t
struct Signal {
  i64 kind;
  i64 value;
  u64 event_mailbox;
  u32 event_id;
  u32 reserved;
  u64 start_time;
  u64 end_time;
};

// amd_queue_t, from its read_dispatch_id on.
struct QueueDescriptor {
  static constexpr Field scratch_slots{0, 12};  // For the size of each, see Model.
  static constexpr Field profiling{3};
  static constexpr Field use_scratch_once{4};

  u64 read_index;
  u32 read_index_offset;  // From the start of amd_queue_t.
  u32 scratch_ring_size;
  std::array<u32, 4> scratch_resource;
  u64 scratch_address;
  u64 scratch_size;
  u32 scratch_size_per_lane;
  u32 properties;
  u64 reserved;
  u64 inactive_signal;
};

// What the queue's inactive signal asks of the runtime.
namespace scratch_request {
constexpr i64 for_waves_of_64 = 0x1;
constexpr i64 for_waves_of_32 = 0x401;
constexpr i64 take_back = 0x200;
}  // namespace scratch_request

struct KernelDescriptor {
  u32 group_segment_size;
  u32 private_segment_size;
  u64 kernarg_size;
  i64 entry_offset;
  std::array<u32, 5> reserved;
  u32 resources3;
  u32 resources1;
  u32 resources2;
  u16 properties;
};

// COMPUTE_PGM_RSRC1
namespace resources1 {
constexpr Field vgpr_blocks{0, 6};
constexpr Field float_mode{12, 8};
constexpr Field dx10_clamp{21};
constexpr Field ieee{23};
constexpr Field fp16_overflow{26};
}  // namespace resources1

// COMPUTE_PGM_RSRC2
namespace resources2 {
constexpr Field scratch{0};
constexpr Field user_sgprs{1, 5};
constexpr std::array<Field, 3> group_id = {{{7}, {8}, {9}}};
constexpr Field group_info{10};
constexpr Field last_item_dimension{11, 2};
constexpr Field exceptions{24, 7};
}  // namespace resources2

// COMPUTE_PGM_RSRC3
namespace resources3 {
constexpr Field accumulator_offset{0, 6};  // With feature::accumulators.
constexpr Field shared_vgpr_blocks{0, 4};  // With feature::shared_vgprs.
}  // namespace resources3

// The first seven ask for user SGPRs, in this order.
namespace properties {
constexpr Field scratch_resource{0};
constexpr Field dispatch_pointer{1};
constexpr Field queue_pointer{2};
constexpr Field kernarg_pointer{3};
constexpr Field dispatch_id{4};
constexpr Field flat_scratch{5};
constexpr Field private_segment_size{6};
constexpr Field waves_of_32{10};
}  // namespace properties

}  // namespace gpu::aql
