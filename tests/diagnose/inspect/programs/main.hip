#include <hip/hip_runtime.h>

__global__ void twice(float *values) {
  float old = values[threadIdx.x];
  values[threadIdx.x] = 2 * old;
}

int main() { twice<<<1, 1>>>(nullptr); }
