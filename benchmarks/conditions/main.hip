// One wave of 64 lanes that passes a line many times.
#include <hip/hip_runtime.h>

__global__ void rounds(int *out) {
  int item = threadIdx.x, total = 0;
  for (int round = 0; round < 100000; round++)
    total += item; // Line 7 has the breakpoint.
  out[item] = total;
}

int main() {
  int *out;
  if (hipMalloc(&out, 64 * sizeof *out) != hipSuccess)
    return 1;
  rounds<<<1, 64>>>(out);
  return hipDeviceSynchronize();
}
