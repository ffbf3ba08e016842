#include "kfd/allocations.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpu/model.h"
#include "kfd/topology.h"

namespace kfd {

using support::checked;

Allocations::Allocations()
    : file_(checked(memfd_create("simulated-gpu", MFD_CLOEXEC), "make the GPU's memory")) {}

Allocations::~Allocations() {
  for (const auto& [handle, allocation] : by_handle_) {
    if (allocation.bytes != nullptr) munmap(allocation.bytes, allocation.size);
  }
}

u64 Allocations::reserve(u64 size) {
  constexpr u64 alignment = 64 * kibibyte;
  const u64 offset = file_size_;
  file_size_ += round_up(size, alignment);
  checked(ftruncate(file_.get(), static_cast<off_t>(file_size_)), "grow the GPU's memory");
  return offset;
}

protocol::SharedPages Allocations::allocate(abi::AllocateMemory& request) {
  const bool in_vram = (request.flags & abi::memory_flag::vram) != 0;
  require(request.size != 0 && request.va_addr % page_size == 0, EINVAL);
  require(request.size <= (in_vram ? available_on(request.gpu_id) : system_memory_size()), ENOMEM);
  Allocation allocation{request.va_addr, round_up(request.size, page_size), request.gpu_id,
                        request.flags};

  // The runtime gets its own system memory by mapping new pages, and pinning them at the same
  // address on the GPU. They are still empty, so shared pages can take their place.
  const bool pinned = (request.flags & abi::memory_flag::user_pointer) != 0;
  const bool replaceable = pinned && request.mmap_offset == request.va_addr;
  if (pinned && !replaceable) {
    allocation.offset = request.mmap_offset;
  } else {
    allocation.offset = reserve(allocation.size);
    void* bytes = mmap(nullptr, allocation.size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                       static_cast<off_t>(allocation.offset));
    checked(bytes == MAP_FAILED ? -1 : 0, "map the GPU's memory");
    allocation.bytes = static_cast<std::byte*>(bytes);
  }
  request.handle = next_handle_++;
  request.mmap_offset = allocation.offset;
  by_handle_.emplace(request.handle, allocation);
  return {allocation.address, replaceable ? allocation.size : 0, allocation.offset};
}

void Allocations::free(u64 handle) {
  const Allocation& allocation = find(handle);
  if (allocation.bytes != nullptr) {
    munmap(allocation.bytes, allocation.size);
    fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>(allocation.offset), static_cast<off_t>(allocation.size));
  }
  by_handle_.erase(handle);
}

const Allocation& Allocations::find(u64 handle) const {
  const auto found = by_handle_.find(handle);
  require(found != by_handle_.end(), EINVAL);
  return found->second;
}

u64 Allocations::available_on(u32 gpu_id) const {
  u64 available = gpu::memory_size;
  for (const auto& [handle, allocation] : by_handle_) {
    if (allocation.gpu_id == gpu_id && (allocation.flags & abi::memory_flag::vram) != 0) {
      available -= allocation.size;
    }
  }
  return available;
}

}  // namespace kfd
