// A ring of packets that a program writes and the GPU reads.
#pragma once

#include "support/types.h"

namespace gpu {

struct Ring {
  u64 address = 0;
  u64 size = 0;
  u64 read_pointer = 0;  // The addresses of the two counters.
  u64 write_pointer = 0;
};

class Queue {
 public:
  virtual ~Queue() = default;

  // Does one turn's work, and returns how much that was, in instructions or packets: 0 if the queue
  // is empty or must wait. Throws PageFault.
  virtual u64 run() = 0;

  [[nodiscard]] virtual bool has_waves() const { return false; }

  // Writes the waves where a debugger can read and change them.
  virtual void save() {}

  // Reads them back. Returns whether a wave that was halted can now run.
  virtual bool restore() { return false; }
};

}  // namespace gpu
