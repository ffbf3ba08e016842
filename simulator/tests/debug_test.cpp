// The debugger's requests. The test's process debugs itself, as the driver allows.
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <set>
#include <thread>

#include "tests/client.h"

namespace debug_test {

using namespace kfd::abi;
using testing::Client;

class Debugger : public Client {
 public:
  explicit Debugger(std::initializer_list<const char*> architectures = {"gfx906"},
                    support::Chance chance = {})
      : Client(architectures, chance) {
    std::array<int, 2> ends{};
    CHECK_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
    reader_ = support::FileDescriptor(ends[0]);
    writer_ = support::FileDescriptor(ends[1]);
  }

  // Makes a debug request, whose arguments are updated in place.
  template <typename Arguments>
  int debug(DebugOperation operation, Arguments&& arguments, int pid = getpid(),
            int caller = getpid()) {
    Debug request{static_cast<u32>(pid), operation, {}};
    std::memcpy(&request.enable, &arguments, sizeof arguments);
    const int result = ask(Request::debug, request, caller);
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
    CHECK_EQ(enable_runtime(), 0);
    CHECK_EQ(attach(), 0);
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

TEST_CASE("the runtime waits for the debugger") {
  Debugger debugger;
  CHECK_EQ(debugger.attach(), 0);
  CHECK_EQ(debugger.attach(), -EALREADY);
  CHECK_EQ(debugger.debug(DebugOperation::set_flags, u32{0}), -EPERM);
  CHECK_EQ(debugger.enable_runtime(), Client::blocked);
  kfd::Call& call = debugger.last_call();
  CHECK(debugger.was_notified());
  CHECK_EQ(debugger.next_exceptions(), exception::runtime);
  CHECK_EQ(debugger.next_exceptions(), 0);
  CHECK(!debugger.finish(call));
  debugger.debug(DebugOperation::send_runtime_event, Exceptions{exception::runtime, 0, 0});
  CHECK(debugger.finish(call));
}

TEST_CASE("the runtime waits even for a debugger that did not subscribe") {
  Debugger debugger;
  debugger.attach();
  debugger.debug(DebugOperation::set_exceptions_enabled, Exceptions{});
  CHECK_EQ(debugger.enable_runtime(), Client::blocked);
  CHECK(!debugger.was_notified());
}

TEST_CASE("only the thread that traces may attach") {
  Debugger debugger;
  const Child child;
  std::thread([&] { CHECK_EQ(debugger.attach(child.pid), -ESRCH); }).join();
  debugger.enable_runtime(child.pid);
  std::thread([&] { CHECK_EQ(debugger.attach(child.pid), -EPERM); }).join();
  CHECK_EQ(debugger.attach(child.pid), 0);
  std::thread([&] {
    CHECK_EQ(debugger.debug(DebugOperation::disable, u32{}, child.pid), 0);
  }).join();
}

TEST_CASE("another process cannot disable debugging") {
  Debugger debugger;
  const Child child;
  const Child other;
  debugger.attach(child.pid);
  CHECK_EQ(debugger.debug(DebugOperation::disable, u32{}, child.pid, other.pid), -EPERM);
  CHECK_EQ(debugger.debug(DebugOperation::disable, u32{}, child.pid), 0);
}

TEST_CASE("bad requests get Linux's errors") {
  Debugger debugger;
  CHECK_EQ(debugger.debug(DebugOperation::enable, EnableDebugging{0, 0, 0, 9999}), -EBADF);
  debugger.attach_to_runtime();
  CHECK_EQ(debugger.debug(DebugOperation::set_watch, SetWatch{}), -ENODEV);
  CHECK_EQ(debugger.debug(static_cast<DebugOperation>(99), u32{}), -EINVAL);
  CHECK_EQ(debugger.ask(static_cast<Request>(request_count), u32{}), -ENOTTY);
  CreateQueue queue = debugger.create_queue(QueueType::aql);
  queue.ring_size = 3 * page_size;
  CHECK_EQ(debugger.ask(Request::create_queue, queue), -EINVAL);
}

TEST_CASE("the interface is that of Linux 6.12") {
  Version version{};
  Client().ask(Request::get_version, version);
  CHECK_EQ(version.minor_version, 17);
}

TEST_CASE("precise ALU exceptions are refused before gfx12") {
  Debugger debugger({"gfx90a"});
  debugger.attach_to_runtime();
  CHECK_EQ(debugger.debug(DebugOperation::set_flags, u32{precise_alu_flag}), -EACCES);
  CHECK((gpu::describe("gfx1201", 0).capability & gpu::capability::precise_alu) != 0);
}

TEST_CASE("one queue may have GWS") {
  Debugger debugger;
  const u32 first = debugger.create_queue(QueueType::aql).queue_id;
  const u32 second = debugger.create_queue(QueueType::aql).queue_id;
  CHECK_EQ(debugger.ask(Request::allocate_gws, AllocateGws{first, 1, 0}), 0);
  CHECK_EQ(debugger.ask(Request::allocate_gws, AllocateGws{second, 1, 0}), -EBUSY);
  debugger.ask(Request::destroy_queue, DestroyQueue{first, 0});
  CHECK_EQ(debugger.ask(Request::allocate_gws, AllocateGws{second, 1, 0}), 0);
}

TEST_CASE("a dead process gives esrch") {
  Debugger debugger;
  int pid = 0;
  {
    const Child child;
    pid = child.pid;
    CHECK_EQ(debugger.attach(pid), 0);
  }
  CHECK_EQ(debugger.debug(DebugOperation::query_event, Exceptions{}, pid), -ESRCH);
  CHECK_EQ(debugger.attach(pid), -ESRCH);
}

RuntimeState state_of_second_process(std::initializer_list<const char*> architectures) {
  Debugger debugger(architectures);
  debugger.attach_to_runtime();
  const Child child;
  debugger.enable_runtime(child.pid);
  CHECK_EQ(debugger.attach(child.pid), 0);
  return debugger.runtime.runtime_state;
}

TEST_CASE("only some gpus debug several processes") {
  CHECK_EQ(state_of_second_process({"gfx90a"}), RuntimeState::enabled);
  CHECK_EQ(state_of_second_process({"gfx906"}), RuntimeState::enabled_but_busy);
  CHECK_EQ(state_of_second_process({"gfx90a", "gfx1036"}), RuntimeState::enabled_but_busy);
}

TEST_CASE("a gpu before vega prevents all debugging") {
  CHECK_EQ(Debugger({"gfx906", "gfx803"}).attach(), -ENODEV);
}

TEST_CASE("precise memory needs every gpu to have it") {
  const auto ask_for_it = [](std::initializer_list<const char*> architectures) {
    Debugger debugger(architectures);
    debugger.attach_to_runtime();
    return debugger.debug(DebugOperation::set_flags, u32{precise_memory_flag});
  };
  CHECK_EQ(ask_for_it({"gfx90a"}), 0);
  CHECK_EQ(ask_for_it({"gfx90a", "gfx906"}), -EACCES);
  CHECK_EQ(ask_for_it({"gfx90a", "gfx1100"}), -EACCES);
  CHECK_EQ(ask_for_it({"gfx90a", "gfx1201"}), -EACCES);
}

TEST_CASE("there are four watchpoints of 64 bytes") {
  Debugger debugger;
  debugger.attach_to_runtime();
  const SetWatch watch{0x700001234, 1, ~0U, debugger.device().model.gpu_id, 0};
  for (int count = 0; count < 4; ++count) {
    CHECK_EQ(debugger.debug(DebugOperation::set_watch, SetWatch(watch)), 0);
  }
  CHECK_EQ(debugger.debug(DebugOperation::set_watch, SetWatch(watch)), -ENOMEM);
  const auto& watches = debugger.device().context.settings.watches;
  CHECK_EQ(watches[3]->address, 0x700001200);
  CHECK_EQ(watches[3]->mask, ~u64{63});
  debugger.debug(DebugOperation::disable, u32{});
  CHECK(!watches[3]);
}

TEST_CASE("a new queue cannot be suspended nor a suspended one destroyed") {
  Debugger debugger;
  debugger.attach_to_runtime();
  u32 id = debugger.create_queue(QueueType::aql).queue_id;
  CHECK_EQ(debugger.suspend(id), 0);
  CHECK_EQ(std::exchange(id, 0), invalid_queue);
  CHECK_EQ(debugger.next_exceptions(), exception::queue_new);
  CHECK_EQ(debugger.suspend(id), 1);
  CHECK_EQ(debugger.ask(Request::destroy_queue, DestroyQueue{id, 0}), Client::blocked);
  kfd::Call& call = debugger.last_call();
  debugger.debug(DebugOperation::resume_queues, ResumeQueues{reinterpret_cast<u64>(&id), 1});
  CHECK(debugger.finish(call));
  CHECK_EQ(debugger.next_exceptions(), exception::queue_deleted);
}

TEST_CASE("no more waves start than the gpu holds") {
  Debugger debugger;
  debugger.attach_to_runtime();
  debugger.debug(DebugOperation::set_launch_mode, static_cast<u32>(gpu::LaunchMode::halt));
  auto queue = debugger.create_queue(QueueType::aql);
  debugger.submit(queue, debugger.make_dispatch(1000, 3 * 64));
  debugger.next_exceptions();
  debugger.suspend(queue.queue_id);
  const auto saved = debugger.at<gpu::SaveAreaHeader>(queue.ctx_save_restore_address).contents;
  CHECK_EQ(saved.control_stack_size, (2 + 2 * 318) * sizeof(u32));
}

TEST_CASE("an exception goes to the runtime unless a debugger wants it") {
  Debugger debugger;
  const auto queue = debugger.create_queue(QueueType::aql);
  auto& header = debugger.at<gpu::SaveAreaHeader>(queue.ctx_save_restore_address);
  header.error_address = debugger.allocate(sizeof(u64));
  header.error_event_id = debugger.create_event();
  debugger.device().queue_exception(queue.queue_id, 1);
  CHECK_EQ(debugger.at<u64>(header.error_address), 1);
  CHECK(debugger.was_set(header.error_event_id));

  debugger.attach();
  debugger.device().queue_exception(queue.queue_id, 2);
  CHECK(!debugger.was_set(header.error_event_id));
  CHECK_EQ(debugger.next_exceptions(), 2);
}

TEST_CASE("waves run a fixed amount and wait for the debugger to sleep") {
  using kfd::Pace;
  Pace pace;
  pace.restart();
  pace.note_turn(Pace::allowance - 1, true, 0);
  CHECK(!pace.settled());
  pace.note_turn(1, true, 0);
  CHECK(pace.settled());
  CHECK(pace.holding());
  pace.note_request(10);
  pace.reconsider(true, Pace::quiet_time);
  pace.reconsider(false, 2 * Pace::quiet_time);
  CHECK(pace.holding());
  Pace busy_debugger = pace;
  pace.reconsider(true, 2 * Pace::quiet_time);
  busy_debugger.reconsider(false, Pace::longest_hold);
  CHECK(!pace.holding());
  CHECK(!busy_debugger.holding());
}

TEST_CASE("with a seed the debugger may look early, and a kernel may be held") {
  std::set<bool> early, held;
  for (u64 seed = 0; seed < 30; ++seed) {
    kfd::Pace stopped{support::Chance(seed)}, launched{support::Chance(seed)};
    stopped.note_stop();
    stopped.note_turn(100, true, 0);
    early.insert(stopped.settled());
    launched.note_launch();
    held.insert(launched.holding());
  }
  CHECK_EQ(early.size(), 2);
  CHECK_EQ(held.size(), 2);
}

// What a debugger finds of 12 groups of two waves that are halted at launch.
std::string saved_waves(support::Chance chance) {
  Debugger debugger({"gfx906"}, chance);
  debugger.attach_to_runtime();
  debugger.debug(DebugOperation::set_launch_mode, static_cast<u32>(gpu::LaunchMode::halt));
  auto queue = debugger.create_queue(QueueType::aql);
  debugger.submit(queue, debugger.make_dispatch(12, 2 * 64));
  debugger.run();
  debugger.process().pace.release();
  debugger.next_exceptions();
  debugger.suspend(queue.queue_id);
  const auto saved = debugger.at<gpu::SaveAreaHeader>(queue.ctx_save_restore_address).contents;
  CHECK_EQ(saved.control_stack_size, (2 + 2 * 24) * sizeof(u32));
  return {&debugger.at<char>(queue.ctx_save_restore_address), saved.waves_offset};
}

TEST_CASE("each seed starts all waves in its own way, and the same way again") {
  std::set<std::string> runs = {saved_waves({})};
  for (u64 seed = 0; seed < 4; ++seed) {
    runs.insert(saved_waves(support::Chance(seed)));
    runs.insert(saved_waves(support::Chance(seed)));
  }
  CHECK_EQ(runs.size(), 5);
}

TEST_CASE("from gfx11 on, some seeds lose a watchpoint that is set before the first dispatch") {
  const auto losses = [](const char* name) {
    int count = 0;
    for (u64 seed = 0; seed < 20; ++seed) {
      Client client({name}, support::Chance(seed));
      gpu::Context& context = client.device().context;
      context.settings.watches[0] = {page_size, ~u64{0}};
      context.note_dispatch();
      context.settings.watches[1] = {page_size, ~u64{0}};
      context.note_dispatch();
      count += context.settings.watches[0]->address != page_size ? 1 : 0;
      CHECK_EQ(context.settings.watches[1]->address, page_size);
    }
    return count;
  };
  CHECK_EQ(losses("gfx1030"), 0);
  CHECK_GT(losses("gfx1201"), 0);
}

}  // namespace debug_test
