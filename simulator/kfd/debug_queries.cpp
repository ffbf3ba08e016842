// How a debugger learns of exceptions, queues and GPUs.
#include "kfd/debug_session.h"
#include "kfd/requests.h"

namespace kfd {

int DebugSession::handle(abi::Debug& request) {
  using abi::DebugOperation;
  switch (request.op) {
    case DebugOperation::disable:
      target_.detach_debugger();
      return 0;
    case DebugOperation::send_runtime_event:
      send_to_runtime(request.exceptions);
      return 0;
    case DebugOperation::set_exceptions_enabled:
      choose_exceptions(request.exceptions.exception_mask);
      return 0;
    case DebugOperation::query_event:
      query_event(request.exceptions);
      return 0;
    case DebugOperation::query_exception:
      query_exception(request.query_exception);
      return 0;
    case DebugOperation::queue_snapshot:
      snapshot_queues(request.snapshot);
      return 0;
    case DebugOperation::device_snapshot:
      snapshot_devices(request.snapshot);
      return 0;
    default:
      return handle_on_gpus(request);
  }
}

void DebugSession::send_to_runtime(const abi::Exceptions& request) {
  using namespace abi::exception;
  const u64 raised = request.exception_mask;
  if ((raised & memory_violation) != 0) {
    target_.device(request.gpu_id, ENODEV).send_fault_to_runtime();
  }
  if ((raised & runtime) != 0) ++target_.runtime_releases;
  if (const u64 others = raised & ~(memory_violation | runtime)) {
    target_.send_to_runtime(target_.queue(request.queue_id), others);
  }
}

void DebugSession::choose_exceptions(u64 wanted) {
  u64 pending = target_.exceptions;
  for (const auto& [id, queue] : target_.queues) pending |= queue.exceptions;
  for (const Device& device : target_.devices) pending |= device.exceptions;
  debugger_.wanted = wanted;
  if ((pending & wanted) != 0) target_.notify_debugger();
}

void DebugSession::query_event(abi::Exceptions& request) {
  const u64 to_clear = request.exception_mask;
  const auto take = [&](u64& pending, u32 gpu_id, u32 queue_id) {
    if ((pending & debugger_.wanted) == 0) return false;
    request = {pending, gpu_id, queue_id};
    pending &= ~to_clear;
    return true;
  };
  for (auto& [id, queue] : target_.queues) {
    if (take(queue.exceptions, queue.device.model.gpu_id, id)) return;
  }
  for (Device& device : target_.devices) {
    if (take(device.exceptions, device.model.gpu_id, 0)) return;
  }
  require(take(target_.exceptions, 0, 0), EAGAIN);
}

void DebugSession::query_exception(abi::QueryException& request) {
  using namespace abi::exception;
  require(request.exception_code >= 1 && request.exception_code <= 64, EINVAL);
  const u64 asked = abi::exception_bit(request.exception_code);
  u64& pending = (asked & of_queues) != 0    ? target_.queue(request.source_id).exceptions
                 : (asked & of_devices) != 0 ? target_.device(request.source_id).exceptions
                                             : target_.exceptions;
  require((pending & asked) != 0, ENODATA);
  const u32 room = std::exchange(request.info_size, 0);
  if (asked == runtime) {
    user_.write(request.info_ptr, target_.runtime, room);
    request.info_size = sizeof target_.runtime;
  } else if (asked == memory_violation) {
    auto& fault = target_.device(request.source_id).fault;
    user_.write(request.info_ptr, *fault, room);
    request.info_size = sizeof *fault;
    if (request.clear_exception != 0) fault.reset();
  }
  if (request.clear_exception != 0) pending &= ~asked;
}

void DebugSession::snapshot_queues(abi::Snapshot& request) {
  u32 count = 0;
  for (auto& [id, queue] : target_.queues) {
    if (count < request.count) {
      const abi::CreateQueue& made = queue.properties;
      const abi::QueueEntry entry{.exception_status = queue.exceptions,
                                  .ring_base_address = made.ring_base_address,
                                  .write_pointer_address = made.write_pointer_address,
                                  .read_pointer_address = made.read_pointer_address,
                                  .ctx_save_restore_address = made.ctx_save_restore_address,
                                  .queue_id = id,
                                  .gpu_id = made.gpu_id,
                                  .ring_size = made.ring_size,
                                  .queue_type = made.queue_type,
                                  .ctx_save_restore_area_size = made.ctx_save_restore_size,
                                  .reserved = 0};
      user_.write(request.snapshot_buf_ptr + count * request.entry_size, entry, request.entry_size);
      queue.exceptions &= ~request.exception_mask;
    }
    ++count;
  }
  request.count = count;
  request.entry_size = std::min<u32>(request.entry_size, sizeof(abi::QueueEntry));
}

void DebugSession::snapshot_devices(abi::Snapshot& request) {
  u32 count = 0;
  for (Device& device : target_.devices) {
    if (count < request.count) {
      const gpu::Model& model = device.model;
      const abi::DeviceEntry entry{.exception_status = device.exceptions,
                                   .apertures = apertures,
                                   .gpu_id = model.gpu_id,
                                   .location_id = model.location_id,
                                   .vendor_id = gpu::vendor_id,
                                   .device_id = model.device_id,
                                   .revision_id = 0,
                                   .subsystem_vendor_id = 0,
                                   .subsystem_device_id = 0,
                                   .fw_version = model.firmware_version,
                                   .gfx_target_version = model.version,
                                   .simd_count = model.simd_count(),
                                   .max_waves_per_simd = model.waves_per_simd,
                                   .array_count = model.shader_arrays,
                                   .simd_arrays_per_engine = model.shader_arrays,
                                   .num_xcc = 1,
                                   .capability = model.capability,
                                   .debug_prop = model.debug_properties()};
      user_.write(request.snapshot_buf_ptr + count * request.entry_size, entry, request.entry_size);
      device.exceptions &= ~request.exception_mask;
    }
    ++count;
  }
  request.count = count;
  request.entry_size = std::min<u32>(request.entry_size, sizeof(abi::DeviceEntry));
}

}  // namespace kfd
