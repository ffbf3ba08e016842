// One request to the driver, from its arrival to its reply.
#pragma once

#include <cerrno>
#include <functional>
#include <memory>

#include "preload/protocol.h"
#include "support/system.h"

namespace kfd {

// Thrown where the real driver would return an errno.
struct Refusal {
  int error;
};

inline void require(bool condition, int error) {
  if (!condition) throw Refusal{error};
}

class Process;

struct Call {
  int caller = 0;
  int thread = 0;
  std::weak_ptr<Process> process;  // The caller's.
  u32 number = 0;
  alignas(u64) protocol::Arguments bytes{};

  int result = 0;
  protocol::SharedPages share;
  int memory_file = -1;  // Sent with the reply.

  // Set while the call blocks. It is tried after each turn of the GPU, and at the deadline, until
  // it returns true.
  std::function<bool()> try_to_finish;
  support::Nanoseconds deadline = support::never;

  template <typename T>
  T& arguments() {
    static_assert(sizeof(T) <= sizeof bytes);
    return *reinterpret_cast<T*>(bytes.data());
  }
};

}  // namespace kfd
