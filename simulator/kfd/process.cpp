#include "kfd/process.h"

#include <unistd.h>

#include "gpu/context_save.h"

namespace kfd {
namespace {

constexpr u64 doorbell_page_size = 8 * kibibyte;

// Does something with a queue's memory. The queue stops at a page fault.
template <typename Action>
void catch_page_fault(UserQueue& queue, Action action) {
  try {
    action();
  } catch (const gpu::PageFault& fault) {
    queue.faulted = true;
    queue.device.page_fault(fault.address, fault.writing);
  }
}

}  // namespace

Device::Device(Process& process, const gpu::Model& model)
    : model(model),
      memory(process.user),
      context(model, memory, *this),
      doorbell_offset(process.allocations.reserve(doorbell_page_size)),
      process_(process) {}

void Device::signal(u32 event_id) { process_.events.interrupt(event_id); }

void Device::queue_exception(u32 doorbell, u64 raised) {
  const auto found = process_.queues.find(doorbell);
  if (found == process_.queues.end()) return;
  UserQueue& queue = found->second;
  if (process_.raise(queue.exceptions, raised)) {
    process_.pace.note_stop();
  } else {
    process_.send_to_runtime(queue, raised);
  }
}

void Device::page_fault(u64 address, bool writing) {
  if (!fault) {
    const bool read_only = writing && memory.find(address) != nullptr;
    fault.emplace();
    fault->not_present = read_only ? 0 : 1;
    fault->read_only = read_only ? 1 : 0;
    fault->va = address / page_size * page_size;
    fault->gpu_id = model.gpu_id;
  }
  if (!process_.raise(exceptions, abi::exception::memory_violation)) send_fault_to_runtime();
}

void Device::send_fault_to_runtime() {
  abi::MemoryException unknown{};
  unknown.imprecise = 1;
  unknown.gpu_id = model.gpu_id;
  evicted = true;
  process_.events.report_fault(fault.value_or(unknown));
}

Process::Process(int pid, const std::vector<gpu::Model>& gpus, support::Chance chance)
    : pid(pid), user(pid), pace(chance) {
  for (const gpu::Model& model : gpus) {
    devices.emplace_back(*this, model).context.chance = chance.fork(model.gpu_id);
  }
}

Device& Process::device(u32 gpu_id, int error) {
  for (Device& device : devices) {
    if (device.model.gpu_id == gpu_id) return device;
  }
  throw Refusal{error};
}

UserQueue& Process::queue(u32 id) {
  const auto found = queues.find(id);
  require(found != queues.end(), EINVAL);
  return found->second;
}

u64 Process::run() {
  if (pace.holding()) {
    pace.reconsider(support::process_status(debugger->pid, "State").starts_with('S'),
                    support::now());
    if (pace.holding()) return 0;
  }
  u64 work = 0;
  bool has_waves = false;
  for (auto& entry : queues) {
    UserQueue& queue = entry.second;
    const bool had_waves = queue.engine->has_waves();
    if (queue.can_run()) catch_page_fault(queue, [&] { work += queue.engine->run(); });
    if (debugger && !had_waves && queue.engine->has_waves()) pace.note_launch();
    has_waves |= queue.engine->has_waves();
  }
  pace.note_turn(work, has_waves, support::now());
  return work;
}

bool Process::raise(u64& pending, u64 raised) {
  if (!debugger) return false;
  pending |= raised;
  if ((raised & debugger->wanted) == 0) return false;
  notify_debugger();
  return true;
}

void Process::notify_debugger() const {
  // If the pipe is full, the debugger has been told already.
  [[maybe_unused]] const ssize_t written = write(debugger->notifier.get(), ".", 1);
}

void Process::send_to_runtime(UserQueue& queue, u64 raised) {
  catch_page_fault(queue, [&] {
    gpu::Context& context = queue.device.context;
    const auto header =
        context.read<gpu::SaveAreaHeader>(queue.properties.ctx_save_restore_address);
    if (header.error_address != 0) {
      context.write(header.error_address, context.read<u64>(header.error_address) | raised);
    }
    events.set_if_present(header.error_event_id);
  });
}

void Process::suspend(UserQueue& queue) {
  if (std::exchange(queue.suspended, true)) return;
  catch_page_fault(queue, [&] { queue.engine->save(); });
}

void Process::resume(UserQueue& queue) {
  if (!std::exchange(queue.suspended, false)) return;
  catch_page_fault(queue, [&] {
    if (queue.engine->restore()) pace.restart();
  });
}

bool Process::shares_debug_registers() const {
  for (const Device& device : devices) {
    if (!device.model.debugs_many_processes) return true;
  }
  return false;
}

bool Process::is_debugged_on_gpus() const {
  return debugger && runtime.runtime_state == abi::RuntimeState::enabled;
}

void Process::start_debugging_on_gpus() {
  for (Device& device : devices) device.context.settings.debugging = true;
}

void Process::stop_debugging_on_gpus() {
  for (auto& [id, queue] : queues) resume(queue);
  for (Device& device : devices) {
    device.context.settings.debugging = false;
    device.context.settings.watches = {};
    device.context.launch_mode = gpu::LaunchMode::normal;
    device.context.forced_exceptions = 0;
  }
  set_debug_flags(0);
}

void Process::set_debug_flags(u32 flags) {
  debugger->flags = flags;
  for (Device& device : devices) {
    device.context.settings.precise_memory = (flags & abi::precise_memory_flag) != 0;
    device.context.settings.precise_alu = (flags & abi::precise_alu_flag) != 0;
  }
}

void Process::detach_debugger() {
  stop_debugging_on_gpus();
  debugger.reset();
  pace.release();
  if (runtime.runtime_state == abi::RuntimeState::enabled_but_busy) {
    runtime.runtime_state = abi::RuntimeState::enabled;
  }
  exceptions = 0;
  for (Device& device : devices) device.exceptions = 0;
  for (auto& [id, queue] : queues) queue.exceptions = 0;
}

}  // namespace kfd
