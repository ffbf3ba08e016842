#include "kfd/driver.h"

#include "kfd/requests.h"

namespace kfd {
namespace {

// A wave that polls a flag ends its turn after a few instructions, and the server's system calls
// between two turns would cost far more than those.
u64 take_turns(Process& process) {
  constexpr u64 enough = 10'000;
  u64 work = 0;
  for (;;) {
    const u64 turn = process.run();
    work += turn;
    if (turn == 0 || work >= enough || process.pace.holding()) return work;
  }
}

}  // namespace

bool Driver::start(Call& call) {
  try {
    Process& process = find_or_add(call.caller);
    call.process = processes_.at(call.caller);
    handle_request(*this, process, call);
    return !call.try_to_finish;
  } catch (const Refusal& refusal) {
    call.result = -refusal.error;
    return true;
  } catch (const std::runtime_error& reason) {
    throw Unsimulated(call.caller, reason);
  }
}

bool Driver::try_to_finish(Call& call) {
  try {
    // The caller may have gone, and with it all that the call refers to.
    const std::shared_ptr<Process> caller = call.process.lock();
    require(caller != nullptr, ESRCH);
    if (!call.try_to_finish()) return false;
  } catch (const Refusal& refusal) {
    call.result = -refusal.error;
  } catch (const std::runtime_error& reason) {
    throw Unsimulated(call.caller, reason);
  }
  call.try_to_finish = nullptr;  // Lets go of any events that it waited for.
  return true;
}

u64 Driver::run() {
  u64 work = 0;
  for (auto next = processes_.begin(); next != processes_.end();) {
    const int pid = (next++)->first;
    try {
      if (Process* process = find(pid)) work += take_turns(*process);
    } catch (const std::runtime_error& reason) {
      throw Unsimulated(pid, reason);
    }
  }
  return work;
}

Process* Driver::find(int pid) {
  const auto found = processes_.find(pid);
  if (found == processes_.end()) return nullptr;
  if (found->second->user.exists()) return found->second.get();
  remove(pid);
  return nullptr;
}

Process& Driver::find_or_add(int pid) {
  if (Process* known = find(pid)) return *known;
  auto process = std::make_shared<Process>(pid, gpus_, chance_);
  require(process->user.exists(), ESRCH);
  return *(processes_[pid] = std::move(process));
}

void Driver::remove(int pid) {
  processes_.erase(pid);
  for (const auto& [other, process] : processes_) {
    if (process->debugger && process->debugger->pid == pid) process->detach_debugger();
  }
}

}  // namespace kfd
