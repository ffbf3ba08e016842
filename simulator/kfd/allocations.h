// The memory that a process has asked the driver for.
//
// It lies in one sparse file, which the process and the server both map. So waves reach it at the
// speed of a pointer, and their atomics are atomic against the host's threads.
#pragma once

#include <map>

#include "kfd/abi.h"
#include "kfd/call.h"

namespace kfd {

struct Allocation {
  u64 address = 0;  // On the GPU.
  u64 size = 0;
  u32 gpu_id = 0;
  u32 flags = 0;

  // Where it is in the server and in the memory file. Pages that the program has only pinned stay
  // in the program: they have no bytes here, and the offset is their address there.
  std::byte* bytes = nullptr;
  u64 offset = 0;

  [[nodiscard]] bool writable() const { return (flags & abi::memory_flag::writable) != 0; }
};

class Allocations {
 public:
  Allocations();
  Allocations(const Allocations&) = delete;
  Allocations& operator=(const Allocations&) = delete;
  ~Allocations();

  // Fills in the handle and the offset. Returns the pages that the caller must replace, if any.
  protocol::SharedPages allocate(abi::AllocateMemory& request);
  void free(u64 handle);
  [[nodiscard]] const Allocation& find(u64 handle) const;

  [[nodiscard]] u64 available_on(u32 gpu_id) const;

  // Sets a part of the file aside, and returns its offset.
  u64 reserve(u64 size);
  [[nodiscard]] int file() const { return file_.get(); }

 private:
  support::FileDescriptor file_;
  u64 file_size_ = 0;
  u64 next_handle_ = 1;
  std::map<u64, Allocation> by_handle_;
};

}  // namespace kfd
