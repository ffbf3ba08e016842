// Every way to name a kernel, and arguments that need a conversion.
#include <hip/hip_runtime.h>

#include "kernels.h"

namespace shapes {
template <class T, int FACTOR = 2> __global__ void scale(T *to, const T *from, size_t count) {
  if (hipThreadIdx_x < count)
    to[hipThreadIdx_x] = from[hipThreadIdx_x] * FACTOR;
}
} // namespace shapes

__global__ void add(float *to, const float *amounts, double otherwise) {
  to[threadIdx.x] += amounts ? amounts[threadIdx.x] : otherwise;
}

int main() {
  float *values;
  hipMallocManaged(&values, 2 * sizeof(float));
  fill(values);
  shapes::scale<<<1, 4>>>(values, values, 2);
  shapes::scale<float, 3><<<1, 4>>>(values, values, 2);
  hipLaunchKernelGGL(shapes::scale, dim3(1), dim3(4), 0, 0, values, values, 2);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(shapes::scale<float, 5>), 1, 4, 0, 0, values, values, 2);
  add<<<1, 2>>>(values, NULL, 1);
  hipDeviceSynchronize();
  printf("%g %g\n", values[0], values[1]); // prints: 61 121
}
