// A stand-in for the HIP runtime, for rehearsals. Device memory is ordinary memory, and a launch runs the
// kernel at once, for one work-item after another. What needs work-items to run together (__shared__,
// __syncthreads, cross-lane operations) is left out, so that a program which uses it does not compile.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
inline dim3 gridDim, blockDim, blockIdx, threadIdx;

enum hipError_t { hipSuccess = 0, hipErrorInvalidValue = 1, hipErrorOutOfMemory = 2 };
enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};
using hipStream_t = struct ihipStream_t *;

inline const char *hipGetErrorString(hipError_t error) {
  return error == hipSuccess ? "no error" : error == hipErrorOutOfMemory ? "out of memory" : "invalid argument";
}
inline hipError_t hipGetLastError() { return hipSuccess; }
inline hipError_t hipPeekAtLastError() { return hipSuccess; }
inline hipError_t hipGetDeviceCount(int *count) { return *count = 1, hipSuccess; }
inline hipError_t hipSetDevice(int device) { return device == 0 ? hipSuccess : hipErrorInvalidValue; }
inline hipError_t hipDeviceSynchronize() { return hipSuccess; }
inline hipError_t hipDeviceReset() { return hipSuccess; }
inline hipError_t hipStreamCreate(hipStream_t *stream) { return *stream = nullptr, hipSuccess; }
inline hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }
inline hipError_t hipStreamDestroy(hipStream_t) { return hipSuccess; }

template <class T> hipError_t hipMalloc(T **pointer, size_t size) {
  *pointer = static_cast<T *>(std::calloc(1, size));
  return *pointer || !size ? hipSuccess : hipErrorOutOfMemory;
}
template <class T> hipError_t hipMallocManaged(T **pointer, size_t size, unsigned = 0) {
  return hipMalloc(pointer, size);
}
template <class T> hipError_t hipHostMalloc(T **pointer, size_t size, unsigned = 0) {
  return hipMalloc(pointer, size);
}
inline hipError_t hipFree(void *pointer) { return std::free(pointer), hipSuccess; }
inline hipError_t hipHostFree(void *pointer) { return hipFree(pointer); }
inline hipError_t hipMemset(void *to, int byte, size_t size) { return std::memset(to, byte, size), hipSuccess; }
inline hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind) {
  return std::memmove(to, from, size), hipSuccess;
}
inline hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind, hipStream_t = nullptr) {
  return hipMemcpy(to, from, size, kind);
}

template <class T, class U> T atomicAdd(T *address, U amount) {
  T before = *address;
  *address += amount;
  return before;
}

namespace gdbproof {

template <class... Arguments> struct Call {
  dim3 grid, block;
  std::tuple<Arguments...> arguments;
};

// kernel<<<grid, block>>>(arguments) is rewritten as kernel % Launch(grid, block)(arguments).
struct Launch {
  dim3 grid, block;
  Launch(dim3 grid, dim3 block, size_t = 0, hipStream_t = nullptr) : grid(grid), block(block) {}
  template <class... Arguments> Call<Arguments...> operator()(Arguments... arguments) const {
    return {grid, block, {arguments...}};
  }
};

template <class Body> void for_each(dim3 size, dim3 &at, Body body) {
  for (at.z = 0; at.z < size.z; ++at.z)
    for (at.y = 0; at.y < size.y; ++at.y)
      for (at.x = 0; at.x < size.x; ++at.x)
        body();
}

template <class... Parameters, class... Arguments>
void operator%(void (*kernel)(Parameters...), const Call<Arguments...> &call) {
  gridDim = call.grid;
  blockDim = call.block;
  for_each(gridDim, blockIdx, [&] { for_each(blockDim, threadIdx, [&] { std::apply(kernel, call.arguments); }); });
}

} // namespace gdbproof

#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  ((kernel) % gdbproof::Launch(grid, block, shared, stream)(__VA_ARGS__))
