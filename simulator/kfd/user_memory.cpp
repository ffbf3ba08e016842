#include "kfd/user_memory.h"

#include <fcntl.h>
#include <unistd.h>

namespace kfd {

UserMemory::UserMemory(int pid)
    : file_(open(support::proc_path(pid, "mem").c_str(), O_RDWR | O_CLOEXEC)) {
  const int error = errno;
  if (!file_ && !support::process_status(pid, "VmSize").empty()) {
    support::fail("cannot open the memory of process %d: %s", pid, std::strerror(error));
  }
}

bool UserMemory::exists() const {
  // The file is bound to one address space. It reads as empty once that is gone; until then,
  // reading address 0 is an error.
  char byte = 0;
  return file_ && pread(file_.get(), &byte, 1, 0) != 0;
}

bool UserMemory::try_read(u64 address, std::span<std::byte> bytes) const {
  return pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
         std::ssize(bytes);
}

bool UserMemory::try_write(u64 address, std::span<const std::byte> bytes) const {
  return pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
         std::ssize(bytes);
}

}  // namespace kfd
