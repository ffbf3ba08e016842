// A kernel that any working GPU runs correctly. It runs with no debugger, so its failure is never GDB's.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

constexpr int kBlocks = 4, kThreads = 64, kCount = kBlocks * kThreads;

__global__ void square(int *values) {
  int i = blockIdx.x * kThreads + threadIdx.x;
  values[i] = i * i + 1;
}

static void require(hipError_t status, const char *step) {
  if (status == hipSuccess) return;
  std::printf("%s: %s (%d)\n", step, hipGetErrorString(status), status);
  std::exit(1);
}

int main() {
  int devices = 0;
  require(hipGetDeviceCount(&devices), "hipGetDeviceCount");
  for (int device = 0; device < devices; device++) {
    int *values, results[kCount] = {};
    require(hipSetDevice(device), "hipSetDevice");
    require(hipMalloc(&values, sizeof results), "hipMalloc");
    require(hipMemset(values, 0, sizeof results), "hipMemset");
    square<<<kBlocks, kThreads>>>(values);
    require(hipGetLastError(), "launch");
    require(hipMemcpy(results, values, sizeof results, hipMemcpyDeviceToHost), "hipMemcpy");
    require(hipFree(values), "hipFree");
    for (int i = 0; i < kCount; i++) {
      if (results[i] == i * i + 1) continue;
      std::printf("device %d computed %d for element %d, not %d\n", device, results[i], i, i * i + 1);
      return 1;
    }
    std::printf("device %d is healthy\n", device);
  }
}
