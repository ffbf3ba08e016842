// How a debugger controls queues, new waves and watchpoints.
#include "kfd/debug_session.h"

namespace kfd {

int DebugSession::handle_on_gpus(abi::Debug& request) {
  require(target_.is_debugged_on_gpus(), EPERM);
  using abi::DebugOperation;
  switch (request.op) {
    case DebugOperation::suspend_queues:
      return suspend(request.suspend_queues);
    case DebugOperation::resume_queues:
      return resume(request.resume_queues);
    case DebugOperation::set_launch_override:
      override_launch(request.launch_override);
      return 0;
    case DebugOperation::set_launch_mode:
      set_launch_mode(request.launch_mode);
      return 0;
    case DebugOperation::set_watch:
      set_watch(request.set_watch);
      return 0;
    case DebugOperation::clear_watch:
      clear_watch(request.clear_watch);
      return 0;
    case DebugOperation::set_flags:
      set_flags(request.flags);
      return 0;
    default:
      throw Refusal{EINVAL};
  }
}

void DebugSession::override_launch(abi::LaunchOverride& request) {
  using Override = abi::LaunchOverride;
  const bool shared = target_.shares_debug_registers();
  require(request.override_mode == Override::Mode::add || !shared, EPERM);
  if (request.override_mode != Override::Mode::add) {
    support::fail("replacing the exceptions that a kernel enables is not simulated");
  }
  const u32 supported = shared ? Override::address_watch : Override::all_exceptions;
  const u32 changed = request.support_request_mask;
  require((changed & ~supported) == 0, EACCES);
  const u32 before = target_.devices.front().context.forced_exceptions;
  for (Device& device : target_.devices) {
    device.context.forced_exceptions = (before & ~changed) | (request.enable_mask & changed);
  }
  request.enable_mask = before;
  request.support_request_mask = supported;
}

void DebugSession::set_launch_mode(u32 mode) {
  using enum gpu::LaunchMode;
  for (const gpu::LaunchMode known : {normal, halt, single_step}) {
    if (mode != static_cast<u32>(known)) continue;
    for (Device& device : target_.devices) device.context.launch_mode = known;
    return;
  }
  throw Refusal{EINVAL};
}

template <typename Change>
int DebugSession::change_queues(u64 list, u32 count, Change change) {
  int changed = 0;
  for (u64 entry = list; entry < list + count * sizeof(u32); entry += sizeof(u32)) {
    const auto id = user_.read<u32>(entry);
    const auto found = target_.queues.find(id);
    if (found != target_.queues.end() && change(found->second)) {
      ++changed;
    } else {
      user_.write(entry, id | abi::invalid_queue);
    }
  }
  return changed;
}

int DebugSession::suspend(const abi::SuspendQueues& request) {
  return change_queues(request.queue_array_ptr, request.num_queues, [&](UserQueue& queue) {
    // The debugger may mean an older queue that had the same id.
    if ((queue.exceptions & abi::exception::queue_new) != 0) return false;
    target_.suspend(queue);
    queue.exceptions &= ~request.exception_mask;
    return true;
  });
}

int DebugSession::resume(const abi::ResumeQueues& request) {
  return change_queues(request.queue_array_ptr, request.num_queues, [&](UserQueue& queue) {
    target_.resume(queue);
    return true;
  });
}

void DebugSession::set_watch(abi::SetWatch& request) {
  gpu::Context& context = target_.device(request.gpu_id, ENODEV).context;
  require(request.mode <= static_cast<u32>(isa::AddressWatch::Mode::all), EINVAL);
  // All processes share a GPU's watchpoints.
  const auto in_use = [&](u32 id) {
    for (const auto& [pid, process] : driver_.processes()) {
      if (process->device(request.gpu_id).context.settings.watches[id]) return true;
    }
    return false;
  };
  u32 id = 0;
  while (id < gpu::watchpoint_count && in_use(id)) ++id;
  require(id < gpu::watchpoint_count, ENOMEM);

  // The hardware always compares an address's high bits, and never its low ones.
  const u64 always = ~u64{0} << (context.model.highest_watch_mask_bit + 1);
  const u64 ever = ~u64{0} << context.model.lowest_watch_mask_bit;
  const u64 mask = (request.mask | always) & ever;
  context.settings.watches[id] = {request.address & mask, mask,
                                  static_cast<isa::AddressWatch::Mode>(request.mode)};
  request.id = id;
}

void DebugSession::clear_watch(const abi::ClearWatch& request) {
  auto& watches = target_.device(request.gpu_id, ENODEV).context.settings.watches;
  require(request.id < watches.size() && watches[request.id], EINVAL);
  watches[request.id].reset();
}

void DebugSession::set_flags(u32& flags) {
  const u32 wanted = std::exchange(flags, debugger_.flags);
  const u32 needed =
      ((wanted & abi::precise_memory_flag) != 0 ? gpu::capability::precise_memory : 0) |
      ((wanted & abi::precise_alu_flag) != 0 ? gpu::capability::precise_alu : 0);
  for (const Device& device : target_.devices) {
    require((device.model.capability & needed) == needed, EACCES);
  }
  target_.set_debug_flags(wanted);
}

}  // namespace kfd
