// The supervisor: it starts the server, passes signals on, and reports the server's crash.
//
//     supervisor ── server ── command ── ...
//
// Whichever of the first two outlives the other ends the rest and removes the files.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "command/cleanup.h"
#include "command/options.h"
#include "command/session.h"
#include "support/system.h"

namespace command {
namespace {

using support::checked;

constexpr int usage_status = 2;

void report(const char* what) { std::fprintf(stderr, "gdbproof-simulator: error: %s\n", what); }

std::string make_root() {
  const char* variable = std::getenv("TMPDIR");
  std::string folder = variable != nullptr ? variable : "";
  // The root may have to go in LD_PRELOAD, which splits at spaces and colons.
  if (!folder.starts_with('/') || folder.find_first_of(" :") != folder.npos) folder = "/tmp";
  std::string root = folder + "/gdbproof-simulator-XXXXXX";
  checked(mkdtemp(root.data()) != nullptr ? 0 : -1, ("make a folder in " + folder).c_str());
  return root;
}

// Runs one of the two processes, cleans up after it, and returns its exit code.
template <typename Work>
int run_and_clean_up(const std::string& root, int fault_status, Work work) {
  int status = fault_status;
  std::string error;
  try {
    status = work();
  } catch (const std::exception& exception) {
    error = exception.what();
  }
  end_descendants();
  remove_folder(root);
  if (!error.empty()) report(error.c_str());
  return status;
}

int wait_for_server(int server, const sigset_t& handled) {
  int status = 0;
  while (waitpid(server, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    if (sigwaitinfo(&handled, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
    // The command has had its own copy of what the terminal's keys send.
    const bool from_keyboard =
        signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
    if (!from_keyboard) kill(server, signal.si_signo);
  }
  if (WIFSIGNALED(status)) {
    support::fail("the simulator died of signal %d (%s)", WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
  }
  return WEXITSTATUS(status);
}

int supervise(const Options& options) {
  const sigset_t handled = handled_signals();
  sigset_t original;
  sigprocmask(SIG_BLOCK, &handled, &original);
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, children would leave no exit code.
  const std::string root = make_root();
  return run_and_clean_up(root, options.fault_status, [&] {
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper");
    std::array<int, 2> lifeline{};
    checked(pipe2(lifeline.data(), O_CLOEXEC), "make a pipe");
    const int server = checked(fork(), "start the server");
    if (server != 0) return wait_for_server(server, handled);
    close(lifeline[1]);
    _exit(run_and_clean_up(root, options.fault_status,
                           [&] { return run_session(options, root, original, lifeline[0]); }));
  });
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) {
  int status_on_error = command::usage_status;
  try {
    const command::Options options = command::parse_options({argv + 1, argv + argc});
    if (options.help) {
      std::printf("%s\nChips: %s\n", command::usage, gpu::chip_names().c_str());
      return 0;
    }
    status_on_error = options.fault_status;
    return command::supervise(options);
  } catch (const std::exception& error) {
    command::report(error.what());
    return status_on_error;
  }
}
