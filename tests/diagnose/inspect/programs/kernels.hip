// One kernel for each way of using, or not using, printf and atomics.
#include <hip/hip_runtime.h>

__device__ __noinline__ void tally(int *total) { atomicAdd(total, 1); }

__global__ void plain(int *cells) {
  int index = threadIdx.x;
  cells[index] = index;
}

__global__ void chatty(int *cells) { printf("cell %d\n", cells[0]); }

__global__ void counting(int *total) { tally(total); }

__global__ void sharing(int *cells) {
  __shared__ int highest;
  atomicMax(&highest, cells[threadIdx.x]);
  __syncthreads();
  cells[0] = highest;
}

__global__ void both(int *total) { printf("ticket %d\n", atomicAdd(total, 1)); }

// Like printf, assert talks to the host through a hostcall.
__global__ void asserting(int *cells) { assert(cells[0] > 0); }

// This constant has the bits of an atomic instruction.
extern "C" __global__ void lookalike(unsigned *cells) { cells[0] = 0xdd088000; }
