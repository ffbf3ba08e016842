// A kernel with no host code, for code objects.
#include <hip/hip_runtime.h>

extern "C" __global__ void add_offset(int *values, int offset) {
  int index = threadIdx.x;
  values[index] += offset; // the body
}
