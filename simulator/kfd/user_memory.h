// A process's own address space, reached through /proc.
#pragma once

#include <span>

#include "kfd/call.h"

namespace kfd {

class UserMemory {
 public:
  explicit UserMemory(int pid);

  // False once the process has ended or called exec, which is when the driver lets go of it.
  [[nodiscard]] bool exists() const;

  [[nodiscard]] bool try_read(u64 address, std::span<std::byte> bytes) const;
  [[nodiscard]] bool try_write(u64 address, std::span<const std::byte> bytes) const;

  // These refuse the call with EFAULT.
  template <typename T>
  [[nodiscard]] T read(u64 address) const {
    T value;
    require(try_read(address, std::as_writable_bytes(std::span(&value, 1))), EFAULT);
    return value;
  }

  // Writes no more than `room` bytes of a value.
  template <typename T>
  void write(u64 address, const T& value, size_t room = sizeof(T)) const {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    require(try_write(address, bytes.first(std::min(room, sizeof(T)))), EFAULT);
  }

 private:
  support::FileDescriptor file_;
};

}  // namespace kfd
