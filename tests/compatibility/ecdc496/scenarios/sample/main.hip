// Converts temperatures from Celsius to Fahrenheit on the GPU.
#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>

static void must(hipError_t status) {
  if (status != hipSuccess) {
    std::fprintf(stderr, "HIP failed: %s\n", hipGetErrorString(status));
    std::exit(1);
  }
}

__global__ void to_fahrenheit(int *degrees, unsigned count) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count)
    degrees[index] = degrees[index] * 9 / 5 + 32;
}

int main() {
  int readings[] = {-40, 0, 35, 100};
  int *on_device = nullptr;
  must(hipMalloc(&on_device, sizeof readings));
  must(hipMemcpy(on_device, readings, sizeof readings, hipMemcpyHostToDevice));
  to_fahrenheit<<<2, 2>>>(on_device, 4);
  must(hipDeviceSynchronize());
  must(hipMemcpy(readings, on_device, sizeof readings, hipMemcpyDeviceToHost));
  must(hipFree(on_device));
  std::printf("water boils at %d F\n", readings[3]);
  return 0;
}
