#include "support/system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <stdexcept>

namespace support {

void fail(const char* format, ...) {
  std::array<char, kibibyte> message{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  throw std::runtime_error(message.data());
}

int checked(long result, const char* action) {
  if (result < 0) fail("cannot %s: %s", action, std::strerror(errno));
  return static_cast<int>(result);
}

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

void write_file(const std::string& path, const std::string& text) {
  for (auto slash = path.find('/', 1); slash != path.npos; slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), S_IRWXU);
  }
  const std::string action = "write " + path;
  const FileDescriptor file(checked(creat(path.c_str(), S_IRUSR | S_IWUSR), action.c_str()));
  checked(write(file.get(), text.data(), text.size()), action.c_str());
}

std::string proc_path(int pid, const std::string& name) {
  return "/proc/" + std::to_string(pid) + "/" + name;
}

std::string process_status(int pid, const std::string& key) {
  const FileDescriptor file(open(proc_path(pid, "status").c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(page_size, '\0');
  text.front() = '\n';
  if (!file || read(file.get(), &text[1], text.size() - 1) <= 0) return "";
  const std::string label = "\n" + key + ":\t";
  const auto found = text.find(label);
  if (found == text.npos) return "";
  const auto start = found + label.size();
  return text.substr(start, text.find('\n', start) - start);
}

Nanoseconds now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * second + time.tv_nsec;
}

}  // namespace support
