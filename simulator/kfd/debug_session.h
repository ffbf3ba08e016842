// The requests of a debugger that is attached to a process, after amdkfd's kfd_debug.c.
#pragma once

#include "kfd/driver.h"

namespace kfd {

class DebugSession {
 public:
  DebugSession(const Driver& driver, const Process& caller, Process& target)
      : driver_(driver), user_(caller.user), target_(target), debugger_(*target.debugger) {}

  // Returns the ioctl's result, or throws Refusal.
  int handle(abi::Debug& request);

 private:
  // In debug_queries.cpp.
  void send_to_runtime(const abi::Exceptions& request);
  void choose_exceptions(u64 wanted);
  void query_event(abi::Exceptions& request);
  void query_exception(abi::QueryException& request);
  void snapshot_queues(abi::Snapshot& request);
  void snapshot_devices(abi::Snapshot& request);

  // In debug_control.cpp. These need the runtime to be enabled.
  int handle_on_gpus(abi::Debug& request);
  void override_launch(abi::LaunchOverride& request);
  void set_launch_mode(u32 mode);
  int suspend(const abi::SuspendQueues& request);
  int resume(const abi::ResumeQueues& request);
  void set_watch(abi::SetWatch& request);
  void clear_watch(const abi::ClearWatch& request);
  void set_flags(u32& flags);

  // Applies `change` to each listed queue, marks those that it declines, and counts the rest.
  template <typename Change>
  int change_queues(u64 list, u32 count, Change change);

  const Driver& driver_;
  const UserMemory& user_;
  Process& target_;
  Debugger& debugger_;
};

}  // namespace kfd
