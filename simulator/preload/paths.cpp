// Sends the C library's calls on the driver's paths to the simulated files.
#include <dirent.h>
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "preload/library.h"

namespace preload {

// A program may clear its environment, so the variable is read as the library loads.
[[gnu::constructor]] static void remember_root() { root(); }

const char* root() {
  static const char* folder = nullptr;
  if (folder == nullptr) {
    const char* value = std::getenv(protocol::root_variable);
    if (value != nullptr) folder = strdup(value);
  }
  return folder;
}

}  // namespace preload

namespace {

constexpr std::array simulated_paths = {"/dev/kfd", "/dev/dri", "/sys/class/kfd",
                                        "/sys/devices/virtual/kfd", "/sys/module/amdgpu"};

bool is_simulated(const char* path) {
  for (const char* prefix : simulated_paths) {
    const size_t length = std::strlen(prefix);
    if (std::strncmp(path, prefix, length) == 0 && (path[length] == '/' || path[length] == '\0')) {
      return true;
    }
  }
  return false;
}

// Calls `function` with the path that stands for `path`.
template <typename Function>
[[gnu::noinline]] auto call_on_copy(const char* path, Function function) {
  std::array<char, PATH_MAX> moved;
  std::snprintf(moved.data(), moved.size(), "%s%s", preload::root(), path);
  return function(moved.data());
}

template <typename Function>
auto redirect(const char* path, Function function) {
  // The headers say that no path is null, but a program may pass one and expect EFAULT.
  const char* volatile unchecked = path;
  if (unchecked == nullptr || !is_simulated(path) || preload::root() == nullptr) {
    return function(path);
  }
  return call_on_copy(path, function);
}

// Records who opened a device as the open file's owner, which a child inherits with it.
template <typename Open>
int open_owned(const char* path, Open open_path) {
  return redirect(path, [&](const char* moved) {
    const int file = open_path(moved);
    if (moved != path && file >= 0 && preload::is_device(file)) fcntl(file, F_SETOWN, getpid());
    return file;
  });
}

template <typename Status>
int show_device(int result, Status* status) {
  if (result == 0 && preload::is_device(status->st_mode, status->st_mtime)) {
    status->st_mode = S_IFCHR | DEFFILEMODE;
  }
  return result;
}

int show_device(int result, struct statx* status) {
  if (result == 0 && preload::is_device(status->stx_mode, status->stx_mtime.tv_sec)) {
    status->stx_mode = S_IFCHR | DEFFILEMODE;
  }
  return result;
}

}  // namespace

// Calls the hidden function, with `moved` among its arguments in place of `path`.
#define REDIRECT(name, ...) \
  redirect(path, [&](const char* moved) { return HIDDEN(name)(__VA_ARGS__); })
#define OPEN(name, ...) \
  open_owned(path, [&](const char* moved) { return HIDDEN(name)(__VA_ARGS__); })

// Declares `mode`, the last argument of open, which is there only when a file may be made.
#define READ_MODE()                                                                \
  va_list rest;                                                                    \
  va_start(rest, flags);                                                           \
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;                          \
  va_end(rest)

EXPORT int open(const char* path, int flags, ...) {
  READ_MODE();
  return OPEN(open, moved, flags, mode);
}
EXPORT int open64(const char* path, int flags, ...) {
  READ_MODE();
  return OPEN(open64, moved, flags, mode);
}
EXPORT int openat(int folder, const char* path, int flags, ...) {
  READ_MODE();
  return OPEN(openat, folder, moved, flags, mode);
}
EXPORT int openat64(int folder, const char* path, int flags, ...) {
  READ_MODE();
  return OPEN(openat64, folder, moved, flags, mode);
}

// What _FORTIFY_SOURCE makes of open.
// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORT int __open_2(const char* path, int flags) { return OPEN(__open_2, moved, flags); }
EXPORT int __open64_2(const char* path, int flags) { return OPEN(__open64_2, moved, flags); }
EXPORT int __openat_2(int folder, const char* path, int flags) {
  return OPEN(__openat_2, folder, moved, flags);
}
EXPORT int __openat64_2(int folder, const char* path, int flags) {
  return OPEN(__openat64_2, folder, moved, flags);
}
// NOLINTEND(bugprone-reserved-identifier)

EXPORT FILE* fopen(const char* path, const char* mode) { return REDIRECT(fopen, moved, mode); }
EXPORT FILE* fopen64(const char* path, const char* mode) { return REDIRECT(fopen64, moved, mode); }
EXPORT DIR* opendir(const char* path) { return REDIRECT(opendir, moved); }
EXPORT int chdir(const char* path) { return REDIRECT(chdir, moved); }

EXPORT int access(const char* path, int mode) { return REDIRECT(access, moved, mode); }
EXPORT int eaccess(const char* path, int mode) { return REDIRECT(eaccess, moved, mode); }
EXPORT int euidaccess(const char* path, int mode) { return REDIRECT(euidaccess, moved, mode); }
EXPORT int faccessat(int folder, const char* path, int mode, int flags) {
  return REDIRECT(faccessat, folder, moved, mode, flags);
}

EXPORT int stat(const char* path, struct stat* status) {
  return show_device(REDIRECT(stat, moved, status), status);
}
EXPORT int stat64(const char* path, struct stat64* status) {
  return show_device(REDIRECT(stat64, moved, status), status);
}
EXPORT int lstat(const char* path, struct stat* status) {
  return show_device(REDIRECT(lstat, moved, status), status);
}
EXPORT int lstat64(const char* path, struct stat64* status) {
  return show_device(REDIRECT(lstat64, moved, status), status);
}
EXPORT int fstatat(int folder, const char* path, struct stat* status, int flags) {
  return show_device(REDIRECT(fstatat, folder, moved, status, flags), status);
}
EXPORT int fstatat64(int folder, const char* path, struct stat64* status, int flags) {
  return show_device(REDIRECT(fstatat64, folder, moved, status, flags), status);
}
EXPORT int statx(int folder, const char* path, int flags, unsigned mask, struct statx* status) {
  return show_device(REDIRECT(statx, folder, moved, flags, mask, status), status);
}

// `ls -l` asks for these too.
EXPORT ssize_t readlink(const char* path, char* text, size_t size) {
  return REDIRECT(readlink, moved, text, size);
}
EXPORT ssize_t getxattr(const char* path, const char* name, void* value, size_t size) {
  return REDIRECT(getxattr, moved, name, value, size);
}
EXPORT ssize_t lgetxattr(const char* path, const char* name, void* value, size_t size) {
  return REDIRECT(lgetxattr, moved, name, value, size);
}
EXPORT ssize_t listxattr(const char* path, char* names, size_t size) {
  return REDIRECT(listxattr, moved, names, size);
}
EXPORT ssize_t llistxattr(const char* path, char* names, size_t size) {
  return REDIRECT(llistxattr, moved, names, size);
}
