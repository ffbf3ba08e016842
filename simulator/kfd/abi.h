// The requests of /dev/kfd that a runtime makes, laid out as in <linux/kfd_ioctl.h>. That header is
// too old on some systems; a unit test compares the two where it is not.
#pragma once

#include <array>

#include "support/types.h"

namespace kfd::abi {

constexpr u32 major_version = 1;
constexpr u32 minor_version = 17;  // That of Linux 6.12, which is trixie's.

// The low byte of an ioctl's number.
enum class Request : u8 {
  get_version = 0x01,
  create_queue = 0x02,
  destroy_queue = 0x03,
  set_memory_policy = 0x04,
  get_clock_counters = 0x05,
  update_queue = 0x07,
  create_event = 0x08,
  destroy_event = 0x09,
  set_event = 0x0a,
  reset_event = 0x0b,
  wait_events = 0x0c,
  set_scratch_backing = 0x11,
  get_tile_config = 0x12,
  set_trap_handler = 0x13,
  get_apertures = 0x14,
  acquire_vm = 0x15,
  allocate_memory = 0x16,
  free_memory = 0x17,
  map_memory = 0x18,
  unmap_memory = 0x19,
  set_cu_mask = 0x1a,
  import_memory = 0x1d,
  allocate_gws = 0x1e,
  shared_virtual_memory = 0x20,
  set_xnack_mode = 0x21,
  available_memory = 0x23,
  export_memory = 0x24,
  runtime_enable = 0x25,
  debug = 0x26,
};
constexpr u32 request_count = 0x27;

struct Version {
  u32 major_version, minor_version;
};

struct ClockCounters {
  u64 gpu_clock_counter, cpu_clock_counter, system_clock_counter, system_clock_freq;
  u32 gpu_id;
};

struct TileConfig {
  u64 tile_config_ptr, macro_tile_config_ptr;
  u32 num_tile_configs, num_macro_tile_configs, gpu_id, gb_addr_config, num_banks, num_ranks;
};

struct TrapHandler {
  u64 tba_addr, tma_addr;
  u32 gpu_id;
};

struct XnackMode {
  int xnack_enabled;
};

// Memory.

struct Apertures {
  u64 lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
};

struct DeviceApertures {
  Apertures apertures;
  u32 gpu_id, pad;
};

struct GetApertures {
  u64 kfd_process_device_apertures_ptr;
  u32 num_of_nodes;
};

namespace memory_flag {
constexpr u32 vram = 1U << 0;
constexpr u32 user_pointer = 1U << 2;
constexpr u32 writable = 1U << 31;
}  // namespace memory_flag

struct AllocateMemory {
  u64 va_addr, size, handle, mmap_offset;
  u32 gpu_id, flags;
};

struct FreeMemory {
  u64 handle;
};

struct MapMemory {
  u64 handle, device_ids_array_ptr;
  u32 n_devices, n_success;
};

struct AvailableMemory {
  u64 available;
  u32 gpu_id;
};

// Queues.

enum class QueueType : u32 { pm4, sdma, aql, sdma_xgmi, sdma_by_engine };

struct CreateQueue {
  u64 ring_base_address, write_pointer_address, read_pointer_address, doorbell_offset;
  u32 ring_size, gpu_id;
  QueueType queue_type;
  u32 queue_percentage, queue_priority, queue_id;
  u64 eop_buffer_address, eop_buffer_size, ctx_save_restore_address;
  u32 ctx_save_restore_size, ctl_stack_size;
};

struct DestroyQueue {
  u32 queue_id, pad;
};

struct AllocateGws {
  u32 queue_id, num_gws, first_gws;
};

struct UpdateQueue {
  u64 ring_base_address;
  u32 queue_id, ring_size, queue_percentage, queue_priority;
};

// Events.

enum class EventType : u32 { signal = 0, debug = 5, memory = 8 };
enum class WaitResult : u32 { complete, timeout, fail };
constexpr u32 signal_event_limit = 4096;
constexpr u32 wait_forever = 0xffffffff;

struct CreateEvent {
  u64 event_page_offset;
  u32 event_trigger_data;
  EventType event_type;
  u32 auto_reset, node_id, event_id, event_slot_index;
};

// For destroying, setting and resetting.
struct NameEvent {
  u32 event_id, pad;
};

struct WaitEvents {
  u64 events_ptr;
  u32 num_events, wait_for_all, timeout;
  WaitResult wait_result;
};

struct MemoryException {
  u32 not_present, read_only, no_execute, imprecise;
  u64 va;
  u32 gpu_id, error_type;
};

struct EventData {
  union {
    MemoryException memory_exception_data;
    u64 last_event_age;
  };
  u64 kfd_event_data_ext;
  u32 event_id, pad;
};

}  // namespace kfd::abi
