// The command line.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpu/model.h"
#include "preload/protocol.h"

namespace command {

constexpr const char* usage =
    "usage: gdbproof-simulator [--arch ARCH[,ARCH...]] [--fault-status N] -- COMMAND...\n"
    "Runs COMMAND on a simulated AMD GPU: gfx906 (the default), gfx90a or gfx1030.\n"
    "Each further ARCH adds a GPU; one of another architecture is listed but runs no code.\n"
    "Exits as COMMAND does, or with N (default 125) if the simulator itself fails.\n";

struct Options {
  bool help = false;
  int fault_status = protocol::failure_status;
  std::vector<gpu::Model> gpus;
  std::vector<char*> command;  // Ends with a null pointer, for exec.
};

// Reads the arguments after the program's name. Throws std::runtime_error on a bad one.
Options parse_options(std::span<char* const> arguments);

}  // namespace command
