// How a debugger and a runtime meet. Either may come first.
#include <fcntl.h>

#include "kfd/debug_session.h"
#include "kfd/requests.h"

namespace kfd {
namespace {

using abi::RuntimeState;

// A process gets the debug registers of all its GPUs, or of none.
void activate(const Driver& driver, Process& target) {
  for (const auto& [pid, other] : driver.processes()) {
    if (pid != target.pid && other->is_debugged_on_gpus() && target.shares_debug_registers()) {
      target.runtime.runtime_state = RuntimeState::enabled_but_busy;
      return;
    }
  }
  target.start_debugging_on_gpus();
}

// Linux ties a traced process to the one thread that traces it.
bool traces(const Call& call, int pid) {
  return support::process_status(pid, "TracerPid") == std::to_string(call.thread);
}

// The process that a request is about, as kfd_ioctl_set_debug_trap finds it.
Process& find_target(Driver& driver, const Call& call, const abi::Debug& request) {
  const int pid = static_cast<int>(request.pid);
  if (request.op == abi::DebugOperation::enable && traces(call, pid)) driver.find_or_add(pid);
  Process* target = driver.find(pid);
  require(target != nullptr, ESRCH);
  const bool is_debugger = target->debugger && target->debugger->pid == call.caller;
  require(pid == call.caller || is_debugger || traces(call, pid), EPERM);
  return *target;
}

void attach(const Driver& driver, const Process& caller, Process& target,
            abi::EnableDebugging& request) {
  require(!target.debugger, EALREADY);
  for (const Device& device : target.devices) {
    require(!device.model.is_before_vega(), ENODEV);
    require(!device.gws_queue || device.debugs_gws(), EBUSY);
  }

  const std::string pipe = support::proc_path(caller.pid, "fd/" + std::to_string(request.dbg_fd));
  support::FileDescriptor notifier(open(pipe.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  require(notifier || errno != ENOENT, EBADF);
  support::checked(notifier.get(), "open the debugger's pipe");
  target.debugger = Debugger{caller.pid, std::move(notifier), request.exception_mask};
  if (target.is_debugged_on_gpus()) activate(driver, target);
  caller.user.write(request.rinfo_ptr, target.runtime, request.rinfo_size);
  request.rinfo_size = sizeof target.runtime;
}

}  // namespace

void enable_runtime(Driver& driver, Process& process, Call& call) {
  auto& request = call.arguments<abi::RuntimeEnable>();
  if (abi::RuntimeEnable::enable.of(request.mode_mask) != 0) {
    require(process.runtime.runtime_state == RuntimeState::disabled, EBUSY);
    require(process.queues.empty(), EEXIST);
    process.runtime = {request.r_debug, RuntimeState::enabled,
                       abi::RuntimeEnable::set_up_ttmps.of(request.mode_mask)};
    if (process.debugger) activate(driver, process);
  } else {
    if (process.debugger) process.stop_debugging_on_gpus();
    process.runtime = {};
  }
  request.capabilities_mask = 0;
  if (!process.debugger) return;
  // It waits even if the debugger has not asked to hear of this, and even after it has detached.
  process.raise(process.exceptions, abi::exception::runtime);
  call.try_to_finish = [&process] {
    if (process.runtime_releases == 0) return false;
    --process.runtime_releases;
    return true;
  };
}

void handle_debug_request(Driver& driver, Process& caller, Call& call) {
  call.try_to_finish = [&driver, &caller, &call] {
    auto& request = call.arguments<abi::Debug>();
    Process& target = find_target(driver, call, request);
    if (request.op == abi::DebugOperation::enable) {
      attach(driver, caller, target, request.enable);
      return true;
    }
    require(target.debugger.has_value(), EINVAL);
    if (!target.pace.settled()) return false;
    target.pace.note_request(support::now());
    call.result = DebugSession(driver, caller, target).handle(request);
    return true;
  };
}

}  // namespace kfd
