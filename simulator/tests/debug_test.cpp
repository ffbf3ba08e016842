// The debugger's requests. The test's process debugs itself, as the driver allows.
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>

#include "tests/client.h"

namespace debug_test {

using namespace kfd::abi;
using testing::Client;

class Debugger : public Client {
 public:
  explicit Debugger(std::initializer_list<const char*> architectures = {"gfx906"})
      : Client(architectures) {
    std::array<int, 2> ends{};
    CHECK_EQUAL(pipe2(ends.data(), O_NONBLOCK), 0);
    reader_ = support::FileDescriptor(ends[0]);
    writer_ = support::FileDescriptor(ends[1]);
  }

  // Makes a debug request, whose arguments are updated in place.
  template <typename Arguments>
  int debug(DebugOperation operation, Arguments&& arguments, int pid = getpid()) {
    Debug request{static_cast<u32>(pid), operation, {}};
    std::memcpy(&request.enable, &arguments, sizeof arguments);
    const int result = ask(Request::debug, request);
    std::memcpy(&arguments, &request.enable, sizeof arguments);
    return result;
  }

  int attach(int pid = getpid()) {
    return debug(DebugOperation::enable,
                 EnableDebugging{~u64{0}, reinterpret_cast<u64>(&runtime), sizeof runtime,
                                 static_cast<u32>(writer_.get())},
                 pid);
  }

  int enable_runtime(int pid = getpid()) {
    return ask(Request::runtime_enable, RuntimeEnable{0x1234, 1, 0}, pid);
  }

  void attach_to_runtime() {
    CHECK_EQUAL(enable_runtime(), 0);
    CHECK_EQUAL(attach(), 0);
  }

  bool was_notified() {
    std::array<char, 16> bytes{};
    return read(reader_.get(), bytes.data(), bytes.size()) > 0;
  }

  u64 next_exceptions() {
    Exceptions event{~u64{0}, 0, 0};
    return debug(DebugOperation::query_event, event) == -EAGAIN ? 0 : event.exception_mask;
  }

  int suspend(u32& id) {
    return debug(DebugOperation::suspend_queues,
                 SuspendQueues{0, reinterpret_cast<u64>(&id), 1, 0});
  }

  RuntimeInfo runtime{};

 private:
  support::FileDescriptor reader_;
  support::FileDescriptor writer_;
};

// A second process, which this one traces.
struct Child {
  Child() : pid(fork()) {
    if (pid == 0) {
      ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
      raise(SIGSTOP);
      _exit(0);
    }
    waitpid(pid, nullptr, WUNTRACED);
  }
  ~Child() {
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  }
  int pid;
};

TEST(the_runtime_waits_for_the_debugger) {
  Debugger debugger;
  CHECK_EQUAL(debugger.attach(), 0);
  CHECK_EQUAL(debugger.attach(), -EALREADY);
  CHECK_EQUAL(debugger.debug(DebugOperation::set_flags, u32{0}), -EPERM);
  CHECK_EQUAL(debugger.enable_runtime(), Client::blocked);
  kfd::Call& call = debugger.last_call();
  CHECK(debugger.was_notified());
  CHECK_EQUAL(debugger.next_exceptions(), exception::runtime);
  CHECK_EQUAL(debugger.next_exceptions(), 0);
  CHECK(!debugger.finish(call));
  debugger.debug(DebugOperation::send_runtime_event, Exceptions{exception::runtime, 0, 0});
  CHECK(debugger.finish(call));
}

TEST(a_dead_process_gives_esrch) {
  Debugger debugger;
  int pid = 0;
  {
    const Child child;
    pid = child.pid;
    CHECK_EQUAL(debugger.attach(pid), 0);
  }
  CHECK_EQUAL(debugger.debug(DebugOperation::query_event, Exceptions{}, pid), -ESRCH);
  CHECK_EQUAL(debugger.attach(pid), -ESRCH);
}

RuntimeState state_of_second_process(std::initializer_list<const char*> architectures) {
  Debugger debugger(architectures);
  debugger.attach_to_runtime();
  const Child child;
  debugger.enable_runtime(child.pid);
  CHECK_EQUAL(debugger.attach(child.pid), 0);
  return debugger.runtime.runtime_state;
}

TEST(only_some_gpus_debug_several_processes) {
  CHECK_EQUAL(state_of_second_process({"gfx90a"}), RuntimeState::enabled);
  CHECK_EQUAL(state_of_second_process({"gfx906"}), RuntimeState::enabled_but_busy);
  CHECK_EQUAL(state_of_second_process({"gfx90a", "gfx1036"}), RuntimeState::enabled_but_busy);
}

TEST(a_gpu_before_vega_prevents_all_debugging) {
  CHECK_EQUAL(Debugger({"gfx906", "gfx803"}).attach(), -ENODEV);
}

TEST(precise_memory_needs_every_gpu_to_have_it) {
  const auto ask_for_it = [](std::initializer_list<const char*> architectures) {
    Debugger debugger(architectures);
    debugger.attach_to_runtime();
    return debugger.debug(DebugOperation::set_flags, u32{precise_memory_flag});
  };
  CHECK_EQUAL(ask_for_it({"gfx90a"}), 0);
  CHECK_EQUAL(ask_for_it({"gfx90a", "gfx906"}), -EACCES);
}

TEST(there_are_four_watchpoints_of_64_bytes) {
  Debugger debugger;
  debugger.attach_to_runtime();
  const SetWatch watch{0x700001234, 1, ~0U, debugger.device().model.gpu_id, 0};
  for (int count = 0; count < 4; ++count) {
    CHECK_EQUAL(debugger.debug(DebugOperation::set_watch, SetWatch(watch)), 0);
  }
  CHECK_EQUAL(debugger.debug(DebugOperation::set_watch, SetWatch(watch)), -ENOMEM);
  const auto& watches = debugger.device().context.settings.watches;
  CHECK_EQUAL(watches[3]->address, 0x700001200);
  CHECK_EQUAL(watches[3]->mask, ~u64{63});
  debugger.debug(DebugOperation::disable, u32{});
  CHECK(!watches[3]);
}

TEST(a_new_queue_cannot_be_suspended_nor_a_suspended_one_destroyed) {
  Debugger debugger;
  debugger.attach_to_runtime();
  u32 id = debugger.create_queue(QueueType::aql).queue_id;
  CHECK_EQUAL(debugger.suspend(id), 0);
  CHECK_EQUAL(std::exchange(id, 0), invalid_queue);
  CHECK_EQUAL(debugger.next_exceptions(), exception::queue_new);
  CHECK_EQUAL(debugger.suspend(id), 1);
  CHECK_EQUAL(debugger.ask(Request::destroy_queue, DestroyQueue{id, 0}), Client::blocked);
  kfd::Call& call = debugger.last_call();
  debugger.debug(DebugOperation::resume_queues, ResumeQueues{reinterpret_cast<u64>(&id), 1});
  CHECK(debugger.finish(call));
  CHECK_EQUAL(debugger.next_exceptions(), exception::queue_deleted);
}

TEST(no_more_waves_start_than_the_gpu_holds) {
  Debugger debugger;
  debugger.attach_to_runtime();
  debugger.debug(DebugOperation::set_launch_mode, static_cast<u32>(gpu::LaunchMode::halt));
  auto queue = debugger.create_queue(QueueType::aql);
  debugger.submit(queue, debugger.make_dispatch(1000, 3 * 64));
  debugger.next_exceptions();
  debugger.suspend(queue.queue_id);
  const auto saved = debugger.at<gpu::SaveAreaHeader>(queue.ctx_save_restore_address).contents;
  CHECK_EQUAL(saved.control_stack_size, (2 + 2 * 318) * sizeof(u32));
}

TEST(an_exception_goes_to_the_runtime_unless_a_debugger_wants_it) {
  Debugger debugger;
  const auto queue = debugger.create_queue(QueueType::aql);
  auto& header = debugger.at<gpu::SaveAreaHeader>(queue.ctx_save_restore_address);
  header.error_address = debugger.allocate(sizeof(u64));
  header.error_event_id = debugger.create_event();
  debugger.device().queue_exception(queue.queue_id, 1);
  CHECK_EQUAL(debugger.at<u64>(header.error_address), 1);
  CHECK(debugger.was_set(header.error_event_id));

  debugger.attach();
  debugger.device().queue_exception(queue.queue_id, 2);
  CHECK(!debugger.was_set(header.error_event_id));
  CHECK_EQUAL(debugger.next_exceptions(), 2);
}

TEST(waves_run_a_fixed_amount_and_wait_for_the_debugger_to_sleep) {
  using kfd::Pace;
  Pace pace;
  pace.restart();
  pace.note_turn(Pace::allowance - 1, true, 0);
  CHECK(!pace.settled());
  pace.note_turn(1, true, 0);
  CHECK(pace.settled() && pace.holding());
  pace.note_request(10);
  pace.reconsider(true, Pace::quiet_time);
  pace.reconsider(false, 2 * Pace::quiet_time);
  CHECK(pace.holding());
  Pace busy_debugger = pace;
  pace.reconsider(true, 2 * Pace::quiet_time);
  busy_debugger.reconsider(false, Pace::longest_hold);
  CHECK(!pace.holding() && !busy_debugger.holding());
}

}  // namespace debug_test
