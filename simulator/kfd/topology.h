// The driver's files in /dev and /sys.
#pragma once

#include <string>
#include <vector>

#include "gpu/model.h"

namespace kfd {

// Writes the device nodes and the topology under `root`: node 0 is the CPU, and the GPUs follow.
void write_topology(const std::string& root, const std::vector<gpu::Model>& gpus);

u64 system_memory_size();

}  // namespace kfd
