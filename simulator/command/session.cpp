#include "command/session.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <optional>

#include "gpu/work_group.h"
#include "kfd/server.h"
#include "kfd/topology.h"
#include "preload/protocol.h"
#include "support/system.h"

namespace command {
namespace {

using support::checked;

// As a shell reports them.
constexpr int cannot_run_status = 126;
constexpr int not_found_status = 127;
constexpr int signal_status = 128;

// A path of the library that LD_PRELOAD can hold.
std::string find_library(const std::string& root) {
  const std::string name = "/libgdbproof-simulator.so";
  std::string path(PATH_MAX, '\0');
  path.resize(checked(readlink("/proc/self/exe", path.data(), path.size()), "find the simulator"));
  path.replace(path.rfind('/'), path.npos, name);
  checked(access(path.c_str(), R_OK), ("read " + path).c_str());
  if (path.find_first_of(" :") == path.npos) return path;
  checked(symlink(path.c_str(), (root + name).c_str()), "link to the preloaded library");
  return root + name;
}

int start_command(const Options& options, const std::string& root, const sigset_t& mask) {
  std::string preload = find_library(root);
  if (const char* others = std::getenv("LD_PRELOAD")) preload = others + (":" + preload);
  const int pid = checked(fork(), "start the command");
  if (pid != 0) return pid;

  setenv("LD_PRELOAD", preload.c_str(), 1);
  setenv(protocol::root_variable, root.c_str(), 1);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execvp(options.command.front(), options.command.data());
  const int error = errno;
  std::fprintf(stderr, "gdbproof-simulator: cannot run %s: %s\n", options.command.front(),
               std::strerror(error));
  _exit(error == ENOENT ? not_found_status : cannot_run_status);
}

// Takes the server out of the command's process group. The terminal's signals then miss it, and it
// is left to clean up if the whole group is killed.
void stand_apart() {
  setpgid(0, 0);
  std::signal(SIGTTOU, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  // Each waiting thread of each program holds a connection.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// Reaps every child that has ended, orphans too. Returns the command's exit code if it is one.
std::optional<int> reap(int command) {
  int status = 0;
  for (int pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid != command) continue;
    return WIFSIGNALED(status) ? signal_status + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return std::nullopt;
}

void print_statistics() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::fprintf(
      stderr, "gdbproof-simulator: %" PRIu64 " wave instructions, %.3f s of CPU, %ld KiB at most\n",
      gpu::instructions_run, static_cast<double>(std::clock()) / CLOCKS_PER_SEC, usage.ru_maxrss);
}

}  // namespace

sigset_t handled_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&signals, number);
  }
  return signals;
}

int run_session(const Options& options, const std::string& root, const sigset_t& command_mask,
                int lifeline) {
  // Yama lets only an ancestor open a process's memory, so orphans must come to us.
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper");
  kfd::write_topology(root, options.gpus);
  // It must outlive the command's processes, or they would complain before they are ended.
  static kfd::Server server(root, options.gpus, options.chance);
  const sigset_t handled = handled_signals();
  const support::FileDescriptor signals(
      checked(signalfd(-1, &handled, SFD_CLOEXEC), "listen for signals"));
  const int command = start_command(options, root, command_mask);
  stand_apart();

  while (server.serve_until_readable({lifeline, signals.get()}) != lifeline) {
    signalfd_siginfo signal{};
    checked(read(signals.get(), &signal, sizeof signal), "read a signal");
    if (signal.ssi_signo != SIGCHLD) {
      kill(command, static_cast<int>(signal.ssi_signo));
    } else if (const auto status = reap(command)) {
      if (options.statistics) print_statistics();
      return server.has_ended_a_program() && !options.own_status ? options.fault_status : *status;
    }
  }
  return signal_status + SIGKILL;
}

}  // namespace command
