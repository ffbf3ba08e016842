// The few functions of libdrm_amdgpu that the runtime calls for a GPU's name and clock.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "preload/library.h"

namespace {

constexpr u32 drm_major_version = 3;
constexpr u32 drm_minor_version = 57;

struct Device {
  int file;
  protocol::RenderNode node;
};

// The start of amdgpu_gpu_info.
struct GpuInfo {
  std::array<u32, 3> chip;
  u32 family;
  std::array<u64, 3> flags_and_clocks;
  std::array<u32, 8> geometry;
  u32 counter_kilohertz;
};
constexpr size_t gpu_info_size = 416;

}  // namespace

EXPORT int amdgpu_device_initialize(int file, u32* major, u32* minor, Device** result) {
  auto* device = static_cast<Device*>(std::calloc(1, sizeof(Device)));
  if (device == nullptr) return -ENOMEM;
  if (pread(file, &device->node, sizeof device->node, 0) != sizeof device->node) {
    std::free(device);
    return -EBADF;
  }
  device->file = fcntl(file, F_DUPFD_CLOEXEC, 0);
  *major = drm_major_version;
  *minor = drm_minor_version;
  *result = device;
  return 0;
}

EXPORT int amdgpu_device_deinitialize(Device* device) {
  close(device->file);
  std::free(device);
  return 0;
}

EXPORT int amdgpu_device_get_fd(Device* device) { return device->file; }

EXPORT const char* amdgpu_get_marketing_name(Device* device) { return device->node.name.data(); }

EXPORT int amdgpu_query_gpu_info(Device* device, GpuInfo* info) {
  std::memset(static_cast<void*>(info), 0, gpu_info_size);
  info->family = device->node.family;
  info->counter_kilohertz = protocol::gpu_clock_hertz / 1000;
  return 0;
}
