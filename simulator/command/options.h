// The command line.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpu/model.h"
#include "preload/protocol.h"
#include "support/chance.h"

namespace command {

constexpr const char* usage = R"(usage: gdbproof-simulator [OPTION...] -- COMMAND...

Runs COMMAND on a simulated AMD GPU, and exits as it does.

  --arch ARCH[,ARCH...]  one of the chips below, by default the first; each further ARCH adds a
                         GPU, and one of another architecture is listed but runs no code
  --seed N               take the liberties that a real GPU may take, the same for the same N
  --fault-status N       exit with N, not 125, if the simulator fails, or has had to end a program
  --own-status           exit as COMMAND does even after ending a program, as suits a shell
  --statistics           at the end, print the instructions run and the time and memory used
)";

struct Options {
  bool help = false;
  bool statistics = false;
  bool own_status = false;
  int fault_status = protocol::failure_status;
  std::vector<gpu::Model> gpus;
  support::Chance chance;
  std::vector<char*> command;  // Ends with a null pointer, for exec.
};

// Reads the arguments after the program's name. Throws std::runtime_error on a bad one.
Options parse_options(std::span<char* const> arguments);

}  // namespace command
