// Errors, file descriptors, small files and the clock.
#pragma once

#include <string>
#include <utility>

#include "support/types.h"

namespace support {

// Ends the simulation with a message, formatted as by printf. Throws std::runtime_error.
[[noreturn, gnu::format(printf, 1, 2)]] void fail(const char* format, ...);

// Returns a system call's result, or fails with "cannot ACTION" and errno.
int checked(long result, const char* action);

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// Writes a file, and makes the folders above it.
void write_file(const std::string& path, const std::string& text);

// What follows "KEY:" in /proc/PID/status, or nothing if the process is gone.
std::string process_status(int pid, const std::string& key);

// The path /proc/PID/NAME.
std::string proc_path(int pid, const std::string& name);

using Nanoseconds = u64;
constexpr Nanoseconds microsecond = 1000;
constexpr Nanoseconds millisecond = 1000 * microsecond;
constexpr Nanoseconds second = 1000 * millisecond;
constexpr Nanoseconds never = ~Nanoseconds{0};

Nanoseconds now();

}  // namespace support
