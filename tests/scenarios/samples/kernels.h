#include <hip/hip_runtime.h>

static __global__ void count_up(float *values) { values[blockIdx.x] = blockIdx.x + 1; }

inline void fill(float *values) { count_up<<<2, 1>>>(values); }
