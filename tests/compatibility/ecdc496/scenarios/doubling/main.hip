#include <cstdio>
#include <hip/hip_runtime.h>
__global__ void twice(int *cell) {
  int before = *cell;
  *cell = 2 * before;
}
int main() {
  int *cell;
  if (hipHostMalloc(&cell, sizeof *cell)) return 1;
  *cell = 21;
  twice<<<1, 1>>>(cell);
  if (hipDeviceSynchronize()) return 1;
  std::printf("%d\n", *cell);
}
