// Results that are right only if a block's work-items wait for one another.
#include <hip/hip_runtime.h>

__global__ void sum(int *total) {
  __shared__ int partial[256];
  partial[threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned half = blockDim.x / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    atomicAdd(total, partial[0]);
}

__global__ void transpose(int *square) {
  extern __shared__ int tile[];
  tile[threadIdx.y * 2 + threadIdx.x] = square[threadIdx.y * 2 + threadIdx.x];
  __syncthreads();
  square[threadIdx.y * 2 + threadIdx.x] = tile[threadIdx.x * 2 + threadIdx.y];
}

int main() {
  int *all;
  hipHostMalloc(&all, 5 * sizeof(int));
  for (int at = 0; at < 5; ++at)
    all[at] = at;
  sum<<<4, 256>>>(all);
  transpose<<<1, dim3(2, 2), 4 * sizeof(int)>>>(all + 1);
  hipDeviceSynchronize();
  printf("%d, %d %d %d %d\n", all[0], all[1], all[2], all[3], all[4]); // prints: 523776, 1 3 2 4
}
