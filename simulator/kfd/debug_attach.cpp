// How a debugger and a runtime meet. Either may come first.
#include <fcntl.h>

#include <cstdlib>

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

bool traces(const Process& caller, int pid) {
  const int tracer = std::atoi(support::process_status(pid, "TracerPid").c_str());
  return std::atoi(support::process_status(tracer, "Tgid").c_str()) == caller.pid;
}

void attach(Driver& driver, const Process& caller, int pid, abi::EnableDebugging& request) {
  require(pid == caller.pid || traces(caller, pid), driver.find(pid) != nullptr ? EPERM : ESRCH);
  Process& target = driver.find_or_add(pid);
  require(!target.debugger, EALREADY);
  for (const Device& device : target.devices) require(!device.model.is_before_vega(), ENODEV);

  const std::string pipe = support::proc_path(caller.pid, "fd/" + std::to_string(request.dbg_fd));
  support::FileDescriptor notifier(support::checked(
      open(pipe.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC), "open the debugger's pipe"));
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
  process.runtime_awaits_debugger = process.raise(process.exceptions, abi::exception::runtime);
  call.try_to_finish = [&process] { return !process.runtime_awaits_debugger; };
}

void handle_debug_request(Driver& driver, Process& caller, Call& call) {
  call.try_to_finish = [&driver, &caller, &call] {
    auto& request = call.arguments<abi::Debug>();
    const int pid = static_cast<int>(request.pid);
    if (request.op == abi::DebugOperation::enable) {
      attach(driver, caller, pid, request.enable);
      return true;
    }
    Process* target = driver.find(pid);
    require(target != nullptr, ESRCH);
    require(target->debugger.has_value(), EINVAL);
    require(target->debugger->pid == caller.pid || request.op == abi::DebugOperation::disable,
            EPERM);
    if (!target->pace.settled()) return false;
    target->pace.note_request(support::now());
    call.result = DebugSession(driver, caller, *target).handle(request);
    return true;
  };
}

}  // namespace kfd
