// All that the driver knows of one process.
#pragma once

#include <list>
#include <map>
#include <optional>

#include "gpu/context.h"
#include "gpu/queue.h"
#include "kfd/debug_abi.h"
#include "kfd/events.h"
#include "kfd/pace.h"
#include "kfd/page_table.h"

namespace kfd {

class Process;

// A process's use of one GPU.
class Device final : public gpu::Interrupts {
 public:
  Device(Process& process, const gpu::Model& model);

  void signal(u32 event_id) override;
  void queue_exception(u32 doorbell, u64 raised) override;
  void page_fault(u64 address, bool writing) override;

  // Stops the process's queues on this GPU for good, and tells the runtime why.
  void send_fault_to_runtime();

  // amdkfd's kfd_dbg_has_gws_support: gfx11 cannot debug a cooperative launch.
  [[nodiscard]] bool debugs_gws() const { return model.version / 10000 != 11; }

  const gpu::Model& model;
  PageTable memory;
  gpu::Context context;
  u64 doorbell_offset;
  u64 exceptions = 0;  // Raised, and not yet cleared by the debugger.
  std::optional<abi::MemoryException> fault;
  bool evicted = false;
  isa::GwsBarriers gws;
  std::optional<u32> gws_queue;  // The one queue that has them.

 private:
  Process& process_;
};

struct UserQueue {
  Device& device;
  abi::CreateQueue properties;
  std::unique_ptr<gpu::Queue> engine;
  u64 exceptions = 0;
  bool suspended = false;  // By the debugger.
  bool faulted = false;

  [[nodiscard]] bool can_run() const {
    return !suspended && !faulted && !device.evicted && properties.queue_percentage != 0;
  }
};

struct Debugger {
  int pid;
  support::FileDescriptor notifier;
  u64 wanted;  // The exceptions that it is told of.
  u32 flags = 0;
};

class Process {
 public:
  Process(int pid, const std::vector<gpu::Model>& gpus, support::Chance chance);

  // These refuse an unknown id.
  Device& device(u32 gpu_id, int error = EINVAL);
  UserQueue& queue(u32 id);

  // Gives each queue a turn, and returns how much work they did.
  u64 run();

  // Records exceptions for a debugger, and returns whether there is one that wants them.
  bool raise(u64& pending, u64 raised);
  void notify_debugger() const;
  void send_to_runtime(UserQueue& queue, u64 raised);

  // While a queue is suspended, the debugger can read and change its waves.
  void suspend(UserQueue& queue);
  void resume(UserQueue& queue);

  // Whether one of its GPUs has a single set of debug registers for all processes.
  [[nodiscard]] bool shares_debug_registers() const;

  // Debugging takes effect on the GPUs only while the runtime is enabled.
  [[nodiscard]] bool is_debugged_on_gpus() const;
  void start_debugging_on_gpus();
  void stop_debugging_on_gpus();
  void set_debug_flags(u32 flags);
  void detach_debugger();

  const int pid;
  const UserMemory user;
  Allocations allocations;
  Events events;
  std::list<Device> devices;
  std::map<u32, UserQueue> queues;  // A queue's id is also the number of its doorbell.

  abi::RuntimeInfo runtime{};
  u32 runtime_releases = 0;  // A semaphore that the debugger raises and the runtime waits on.
  std::optional<Debugger> debugger;
  u64 exceptions = 0;
  Pace pace;
};

}  // namespace kfd
