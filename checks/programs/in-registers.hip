// At -O2, the argument of `stored` is in a vector register.
#include <hip/hip_runtime.h>

__device__ __attribute__((noinline)) void stored(int *slot, int item) { *slot = item; }

__global__ void store_all(int *out) { stored(&out[threadIdx.x], 1000 + threadIdx.x); }

int main() {
  int *out, last;
  if (hipMalloc(&out, 64 * sizeof *out) != hipSuccess)
    return 1;
  store_all<<<1, 64>>>(out);
  if (hipMemcpy(&last, &out[63], sizeof last, hipMemcpyDeviceToHost) != hipSuccess)
    return 1;
  printf("the last is %d\n", last);
  return 0;
}
