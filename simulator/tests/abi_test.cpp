// Our copy of the driver's interface, against the kernel's header.
#include <doctest/doctest.h>

#include "kfd/debug_abi.h"

#if __has_include(<drm/drm.h>) || __has_include(<libdrm/drm.h>)
#include <linux/kfd_ioctl.h>
#endif

#if KFD_IOCTL_MINOR_VERSION >= 14

// Our structures may leave out padding at the end.
#define SAME_FIELD(ours, our_field, theirs, their_field)                                   \
  CHECK_EQ(offsetof(kfd::abi::ours, our_field), offsetof(theirs, their_field));            \
  CHECK_EQ(sizeof(kfd::abi::ours::our_field), sizeof(std::declval<theirs>().their_field)); \
  CHECK(sizeof(kfd::abi::ours) <= sizeof(theirs))
#define SAME(ours, theirs, field) SAME_FIELD(ours, field, theirs, field)
#define SAME_REQUEST(ours, theirs) \
  CHECK_EQ(static_cast<unsigned long>(kfd::abi::Request::ours), _IOC_NR(AMDKFD_IOC_##theirs))

TEST_CASE("requests have the kernel's numbers") {
  SAME_REQUEST(get_version, GET_VERSION);
  SAME_REQUEST(create_queue, CREATE_QUEUE);
  SAME_REQUEST(destroy_queue, DESTROY_QUEUE);
  SAME_REQUEST(set_memory_policy, SET_MEMORY_POLICY);
  SAME_REQUEST(get_clock_counters, GET_CLOCK_COUNTERS);
  SAME_REQUEST(update_queue, UPDATE_QUEUE);
  SAME_REQUEST(create_event, CREATE_EVENT);
  SAME_REQUEST(destroy_event, DESTROY_EVENT);
  SAME_REQUEST(set_event, SET_EVENT);
  SAME_REQUEST(reset_event, RESET_EVENT);
  SAME_REQUEST(wait_events, WAIT_EVENTS);
  SAME_REQUEST(set_scratch_backing, SET_SCRATCH_BACKING_VA);
  SAME_REQUEST(get_tile_config, GET_TILE_CONFIG);
  SAME_REQUEST(set_trap_handler, SET_TRAP_HANDLER);
  SAME_REQUEST(get_apertures, GET_PROCESS_APERTURES_NEW);
  SAME_REQUEST(acquire_vm, ACQUIRE_VM);
  SAME_REQUEST(allocate_memory, ALLOC_MEMORY_OF_GPU);
  SAME_REQUEST(free_memory, FREE_MEMORY_OF_GPU);
  SAME_REQUEST(map_memory, MAP_MEMORY_TO_GPU);
  SAME_REQUEST(unmap_memory, UNMAP_MEMORY_FROM_GPU);
  SAME_REQUEST(set_cu_mask, SET_CU_MASK);
  SAME_REQUEST(allocate_gws, ALLOC_QUEUE_GWS);
  SAME_REQUEST(shared_virtual_memory, SVM);
  SAME_REQUEST(set_xnack_mode, SET_XNACK_MODE);
  SAME_REQUEST(available_memory, AVAILABLE_MEMORY);
  SAME_REQUEST(runtime_enable, RUNTIME_ENABLE);
  SAME_REQUEST(import_memory, IMPORT_DMABUF);
  SAME_REQUEST(export_memory, EXPORT_DMABUF);
  SAME_REQUEST(debug, DBG_TRAP);
}

// A structure's last field is in the right place only if those before it have the right sizes.
TEST_CASE("runtime structures have the kernel's layout") {
  SAME(Version, kfd_ioctl_get_version_args, minor_version);
  SAME(ClockCounters, kfd_ioctl_get_clock_counters_args, gpu_id);
  SAME(TileConfig, kfd_ioctl_get_tile_config_args, num_ranks);
  SAME(TrapHandler, kfd_ioctl_set_trap_handler_args, gpu_id);
  SAME(DeviceApertures, kfd_process_device_apertures, pad);
  SAME(GetApertures, kfd_ioctl_get_process_apertures_new_args, num_of_nodes);
  SAME(AllocateMemory, kfd_ioctl_alloc_memory_of_gpu_args, flags);
  SAME(MapMemory, kfd_ioctl_map_memory_to_gpu_args, n_success);
  SAME(MapMemory, kfd_ioctl_unmap_memory_from_gpu_args, n_success);
  SAME(AvailableMemory, kfd_ioctl_get_available_memory_args, gpu_id);
  SAME(CreateQueue, kfd_ioctl_create_queue_args, queue_id);
  SAME(CreateQueue, kfd_ioctl_create_queue_args, ctl_stack_size);
  SAME(AllocateGws, kfd_ioctl_alloc_queue_gws_args, first_gws);
  SAME(UpdateQueue, kfd_ioctl_update_queue_args, queue_priority);
  SAME(CreateEvent, kfd_ioctl_create_event_args, event_slot_index);
  SAME(WaitEvents, kfd_ioctl_wait_events_args, wait_result);
  SAME(EventData, kfd_event_data, pad);
  SAME_FIELD(MemoryException, error_type, kfd_hsa_memory_exception_data, ErrorType);
  CHECK_EQ(kfd::abi::memory_flag::writable, KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE);
  CHECK_EQ(kfd::abi::memory_flag::user_pointer, KFD_IOC_ALLOC_MEM_FLAGS_USERPTR);
  CHECK_EQ(static_cast<int>(kfd::abi::EventType::memory), KFD_IOC_EVENT_MEMORY);
}

TEST_CASE("debug structures have the kernel's layout") {
  SAME(RuntimeInfo, kfd_runtime_info, ttmp_setup);
  SAME(RuntimeEnable, kfd_ioctl_runtime_enable_args, capabilities_mask);
  SAME(Debug, kfd_ioctl_dbg_trap_args, enable);
  SAME(Debug, kfd_ioctl_dbg_trap_args, suspend_queues);
  SAME(EnableDebugging, kfd_ioctl_dbg_trap_enable_args, dbg_fd);
  SAME(Exceptions, kfd_ioctl_dbg_trap_query_debug_event_args, queue_id);
  SAME(Exceptions, kfd_ioctl_dbg_trap_send_runtime_event_args, queue_id);
  SAME(LaunchOverride, kfd_ioctl_dbg_trap_set_wave_launch_override_args, support_request_mask);
  SAME(ResumeQueues, kfd_ioctl_dbg_trap_resume_queues_args, num_queues);
  SAME(SetWatch, kfd_ioctl_dbg_trap_set_node_address_watch_args, id);
  SAME(ClearWatch, kfd_ioctl_dbg_trap_clear_node_address_watch_args, id);
  SAME(QueryException, kfd_ioctl_dbg_trap_query_exception_info_args, clear_exception);
  SAME(Snapshot, kfd_ioctl_dbg_trap_queue_snapshot_args, entry_size);
  SAME(Snapshot, kfd_ioctl_dbg_trap_device_snapshot_args, entry_size);
  SAME(QueueEntry, kfd_queue_snapshot_entry, reserved);
  SAME(DeviceEntry, kfd_dbg_device_info_entry, debug_prop);
  CHECK_EQ(static_cast<int>(kfd::abi::DebugOperation::device_snapshot),
           KFD_IOC_DBG_TRAP_GET_DEVICE_SNAPSHOT);
  CHECK_EQ(kfd::abi::exception::queue_new, KFD_EC_MASK(EC_QUEUE_NEW));
  CHECK_EQ(kfd::abi::exception::queue_deleted, KFD_EC_MASK(EC_DEVICE_QUEUE_DELETE));
  CHECK_EQ(kfd::abi::exception::memory_violation, KFD_EC_MASK(EC_DEVICE_MEMORY_VIOLATION));
  CHECK_EQ(kfd::abi::exception::runtime, KFD_EC_MASK(EC_PROCESS_RUNTIME));
}

#else

// This system has no <linux/kfd_ioctl.h> of Linux 6.5 or later.
TEST_CASE("structures have the kernel's layout" * doctest::skip()) {}

#endif
