// The debugging requests of /dev/kfd, laid out as in <linux/kfd_ioctl.h>.
#pragma once

#include "kfd/abi.h"

namespace kfd::abi {

// A set of exceptions has a bit for each code, from 1 up.
constexpr u64 exception_bit(u32 code) { return u64{1} << (code - 1); }

namespace exception {
constexpr u64 queue_new = exception_bit(31);
constexpr u64 queue_deleted = exception_bit(32);
constexpr u64 memory_violation = exception_bit(33);
constexpr u64 runtime = exception_bit(48);
constexpr u64 of_queues = queue_deleted - 1;
constexpr u64 of_devices = runtime - queue_deleted;
}  // namespace exception

enum class RuntimeState : u32 { disabled, enabled, enabled_but_busy };

struct RuntimeInfo {
  u64 r_debug;
  RuntimeState runtime_state;
  u32 ttmp_setup;
};

struct RuntimeEnable {
  static constexpr Field enable{0};
  static constexpr Field set_up_ttmps{1};

  u64 r_debug;
  u32 mode_mask, capabilities_mask;
};

enum class DebugOperation : u32 {
  enable,
  disable,
  send_runtime_event,
  set_exceptions_enabled,
  set_launch_override,
  set_launch_mode,
  suspend_queues,
  resume_queues,
  set_watch,
  clear_watch,
  set_flags,
  query_event,
  query_exception,
  queue_snapshot,
  device_snapshot,
};

struct EnableDebugging {
  u64 exception_mask, rinfo_ptr;
  u32 rinfo_size, dbg_fd;
};

// For sending exceptions to the runtime, choosing those to report, and asking for the next.
struct Exceptions {
  u64 exception_mask;
  u32 gpu_id, queue_id;
};

struct LaunchOverride {
  enum class Mode : u32 { add, replace };
  static constexpr u32 address_watch = 1U << 7;
  static constexpr u32 all_exceptions = 0x1ff;

  Mode override_mode;
  u32 enable_mask, support_request_mask;
};

struct SuspendQueues {
  u64 exception_mask, queue_array_ptr;
  u32 num_queues, grace_period;
};

struct ResumeQueues {
  u64 queue_array_ptr;
  u32 num_queues;
};

// Added to the id of a queue that cannot be suspended or resumed.
constexpr u32 invalid_queue = 1U << 31;

struct SetWatch {
  u64 address;
  u32 mode, mask, gpu_id, id;
};

struct ClearWatch {
  u32 gpu_id, id;
};

constexpr u32 precise_memory_flag = 1;  // SINGLE_MEM_OP
constexpr u32 precise_alu_flag = 2;     // SINGLE_ALU_OP

struct QueryException {
  u64 info_ptr;
  u32 info_size, source_id, exception_code, clear_exception;
};

struct Snapshot {
  u64 exception_mask, snapshot_buf_ptr;
  u32 count, entry_size;
};

struct QueueEntry {
  u64 exception_status, ring_base_address, write_pointer_address, read_pointer_address;
  u64 ctx_save_restore_address;
  u32 queue_id, gpu_id, ring_size;
  QueueType queue_type;
  u32 ctx_save_restore_area_size, reserved;
};

struct DeviceEntry {
  u64 exception_status;
  Apertures apertures;
  u32 gpu_id, location_id, vendor_id, device_id, revision_id;
  u32 subsystem_vendor_id, subsystem_device_id, fw_version, gfx_target_version;
  u32 simd_count, max_waves_per_simd, array_count, simd_arrays_per_engine, num_xcc;
  u32 capability, debug_prop;
};

struct Debug {
  u32 pid;
  DebugOperation op;
  union {
    EnableDebugging enable;
    Exceptions exceptions;
    LaunchOverride launch_override;
    u32 launch_mode;
    SuspendQueues suspend_queues;
    ResumeQueues resume_queues;
    SetWatch set_watch;
    ClearWatch clear_watch;
    u32 flags;
    QueryException query_exception;
    Snapshot snapshot;
  };
};

}  // namespace kfd::abi
