// What the parts of the preloaded library share. It runs inside every program, so it uses
// nothing but the C library.
#pragma once

#include <dlfcn.h>
#include <sys/stat.h>

#include "preload/protocol.h"

// Defines a function that takes the place of another library's.
#define EXPORT extern "C" [[gnu::visibility("default")]]

// The function that ours of the same name hides.
#define HIDDEN(name)                                                            \
  [] {                                                                          \
    static void* const function = dlsym(RTLD_NEXT, #name);                      \
    return reinterpret_cast<decltype(&name)>(function); /* NOLINT(*-macro-*) */ \
  }()

namespace preload {

// The folder of simulated files, or null outside the simulator.
const char* root();

constexpr bool is_device(mode_t mode, time_t date) {
  return mode == (S_IFREG | protocol::device_mode) && date == protocol::device_date;
}

inline bool is_device(int file) {
  struct stat status {};
  return root() != nullptr && fstat(file, &status) == 0 &&
         is_device(status.st_mode, status.st_mtime);
}

}  // namespace preload
