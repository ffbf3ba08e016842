// The server's process: it starts the command, and is its driver until it ends.
#pragma once

#include <csignal>
#include <string>

#include "command/options.h"

namespace command {

// The signals that are passed on to the command, and SIGCHLD. Both of the simulator's processes
// block them, and read them when they are ready to.
sigset_t handled_signals();

// Returns the command's exit code. `command_mask` is the signal mask that the command starts with,
// and `lifeline` is a pipe that closes if the supervisor dies.
int run_session(const Options& options, const std::string& root, const sigset_t& command_mask,
                int lifeline);

}  // namespace command
