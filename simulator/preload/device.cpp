// Passes ioctl and mmap on the simulated devices to the server.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "preload/library.h"

namespace {

// An errno from here would be blamed on the program. If the server has died, the supervisor is
// about to end us and say why; otherwise we must.
[[noreturn]] void give_up(const char* action) {
  constexpr unsigned seconds_for_supervisor = 3;
  const int error = errno;
  sleep(seconds_for_supervisor);
  dprintf(STDERR_FILENO, "gdbproof-simulator: error: process %d cannot %s: %s\n", getpid(), action,
          std::strerror(error));
  _exit(protocol::failure_status);
}

// A system call that is not a cancellation point, as ioctl is not, and that outlasts signals.
template <typename... Arguments>
long call_kernel(long number, Arguments... arguments) {
  long result = 0;
  do {
    result = syscall(number, arguments...);
  } while (result < 0 && errno == EINTR);
  return result;
}

// Sends a request and waits for the reply. Returns the memory file if that came too, or -1.
int ask_server(const protocol::Request& request, protocol::Reply& reply) {
  const sockaddr_un address = protocol::server_address(preload::root());
  const int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  iovec body{&reply, sizeof reply};
  protocol::FileMessage control{};
  msghdr message{nullptr, 0, &body, 1, control.data(), control.size(), 0};
  if (link < 0 || call_kernel(SYS_connect, link, &address, sizeof address) < 0 ||
      call_kernel(SYS_sendto, link, &request, sizeof request, MSG_NOSIGNAL, nullptr, 0) < 0 ||
      call_kernel(SYS_recvmsg, link, &message, MSG_CMSG_CLOEXEC) != sizeof reply) {
    give_up("reach the simulated driver");
  }
  syscall(SYS_close, link);
  int file = -1;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
    std::memcpy(&file, CMSG_DATA(header), sizeof file);
  }
  return file;
}

// Maps a part of the memory file, and closes that. The pages are always writable: a debugger could
// not write to them otherwise, as it can to the real driver's.
void* map_memory(int file, void* address, size_t size, int flags, u64 offset) {
  void* pages =
      HIDDEN(mmap)(address, size, PROT_READ | PROT_WRITE, flags, file, static_cast<off_t>(offset));
  if (pages == MAP_FAILED) give_up("map the simulated GPU's memory");
  madvise(pages, size, MADV_DONTFORK);
  syscall(SYS_close, file);
  return pages;
}

int device_ioctl(u32 number, void* arguments) {
  protocol::Request request{number, gettid()};
  const size_t size = std::min<size_t>(_IOC_SIZE(number), request.arguments.size());
  std::memcpy(request.arguments.data(), arguments, size);
  protocol::Reply reply;
  const int file = ask_server(request, reply);
  if ((_IOC_DIR(number) & _IOC_READ) != 0) std::memcpy(arguments, reply.arguments.data(), size);
  if (const auto [address, length, offset] = reply.share; length != 0) {
    map_memory(file, reinterpret_cast<void*>(address), length, MAP_SHARED | MAP_FIXED, offset);
  }
  if (reply.result >= 0) return reply.result;
  errno = -reply.result;
  return -1;
}

}  // namespace

EXPORT int ioctl(int file, unsigned long number, ...) {
  va_list rest;
  va_start(rest, number);
  void* arguments = va_arg(rest, void*);
  va_end(rest);
  const bool for_driver = _IOC_TYPE(number) == 'K' || _IOC_TYPE(number) == 'd';  // KFD or DRM.
  if (!for_driver || !preload::is_device(file)) return HIDDEN(ioctl)(file, number, arguments);
  // /dev/kfd serves only the process that opened it (amdkfd's kfd_ioctl).
  if (_IOC_TYPE(number) == 'K' && fcntl(file, F_GETOWN) != getpid()) {
    errno = EBADF;
    return -1;
  }
  return device_ioctl(low_half(number), arguments);
}

EXPORT void* mmap(void* address, size_t size, int access, int flags, int file, off_t offset) {
  if ((flags & MAP_SHARED) == 0 || file < 0 || !preload::is_device(file)) {
    // Not through dlsym, which allocates: an allocator may be the caller.
    return reinterpret_cast<void*>(syscall(SYS_mmap, address, size, access, flags, file, offset));
  }
  protocol::Reply reply;
  const int memory = ask_server({protocol::memory_file_request}, reply);
  void* pages = map_memory(memory, address, size, flags, offset);
  madvise(pages, size, MADV_DONTDUMP);  // As for the real driver's pages.
  return pages;
}

EXPORT void* mmap64(void* address, size_t size, int access, int flags, int file, off64_t offset) {
  return mmap(address, size, access, flags, file, offset);
}
