// The product in tiles of 16 by 16, through LDS. The arguments are the number of rows, and the
// seconds to leave the GPU idle afterwards.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <thread>

#include "product.h"

constexpr int tile = 16;

__global__ void multiply(const float* a, const float* b, float* c) {
  __shared__ float of_a[tile][tile], of_b[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int first = 0; first < size; first += tile) {
    of_a[y][x] = a[row * size + first + x];
    of_b[y][x] = b[(first + y) * size + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += of_a[y][k] * of_b[k][x];
    __syncthreads();
  }
  c[row * size + column] = sum;
}

void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::puts(hipGetErrorString(error));
  std::exit(1);
}

float* on_device(const std::vector<float>& values) {
  float* copy = nullptr;
  check(hipMalloc(&copy, values.size() * sizeof(float)));
  check(hipMemcpy(copy, values.data(), values.size() * sizeof(float), hipMemcpyHostToDevice));
  return copy;
}

int main(int, char** arguments) {
  const int rows = std::atoi(arguments[1]);
  const std::vector<float> a = matrix(rows, 7), b = matrix(size, 5);
  std::vector<float> c(a.size());
  float *device_a = on_device(a), *device_b = on_device(b), *device_c = on_device(c);
  const int status = time_product(a, b, c, [&] {
    multiply<<<dim3(size / tile, rows / tile), dim3(tile, tile)>>>(device_a, device_b, device_c);
    check(hipMemcpy(c.data(), device_c, c.size() * sizeof(float), hipMemcpyDeviceToHost));
  });
  std::this_thread::sleep_for(std::chrono::seconds(std::atoi(arguments[2])));
  return status;
}
