// What the preloaded library and the server agree on.
//
// Each request has a connection of its own, so threads, fork and exec need no care.
#pragma once

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "support/types.h"

namespace protocol {

// Names the folder that holds the simulated parts of /dev and /sys.
constexpr const char* root_variable = "GDBPROOF_SIMULATOR_ROOT";

// The exit code for a failure of the simulator itself.
constexpr int failure_status = 125;

// Device nodes need privilege, so ours are plain files, known by this mode and date.
constexpr mode_t device_mode = S_ISVTX | 0666;
constexpr time_t device_date = 0x4b4644;

// What a render node holds.
struct RenderNode {
  u32 family = 0;
  std::array<char, 60> name{};
};

constexpr u64 gpu_clock_hertz = 100'000'000;

// In place of an ioctl's number: asks for the file behind the caller's GPU memory.
constexpr u32 memory_file_request = 0;

using Arguments = std::array<std::byte, 128>;

struct Request {
  u32 number = 0;
  int thread = 0;  // The socket tells only the process.
  Arguments arguments{};
};

// Pages of the caller that it must replace with a part of the memory file.
struct SharedPages {
  u64 address = 0;
  u64 size = 0;
  u64 offset = 0;
};

struct Reply {
  int result = 0;  // Or minus an errno.
  Arguments arguments{};
  SharedPages share;
};

// Room for the memory file, which travels beside a reply.
struct alignas(cmsghdr) FileMessage : std::array<char, CMSG_SPACE(sizeof(int))> {};

// An abstract address, named after the root: a path could be too long for a socket.
inline sockaddr_un server_address(const char* root) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::strncpy(&address.sun_path[1], std::strrchr(root, '/'), sizeof address.sun_path - 2);
  return address;
}

}  // namespace protocol
