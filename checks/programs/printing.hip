// Compiled at -O1. At -O0, clang 17 reloads spilled registers before it restores `exec`, and printf faults.
#include <hip/hip_runtime.h>

extern "C" __global__ void count_aloud(int *total) {
  if (atomicAdd(total, 1) == 0)
    printf("the first of %d is here\n", int(blockDim.x));
}

int main() {
  int total = 0, *device_total;
  if (hipMalloc(&device_total, sizeof total) ||
      hipMemcpy(device_total, &total, sizeof total, hipMemcpyHostToDevice))
    return 1;
  count_aloud<<<1, 128>>>(device_total);
  if (hipDeviceSynchronize() || hipMemcpy(&total, device_total, sizeof total, hipMemcpyDeviceToHost))
    return 1;
  printf("the total is %d\n", total);
  return 0;
}
