// What the self-checking programs share. Each prints what is wrong, and ends with `return
// verdict()`.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define BOTH __host__ __device__

#define HIP(call)                                             \
  if (hipError_t error = (call); error != hipSuccess) {       \
    std::printf("%s: %s\n", #call, hipGetErrorString(error)); \
    std::exit(1);                                             \
  }

inline long checked = 0;
inline long wrong = 0;

template <class... Argument>
void expect(bool right, const char* format, Argument... arguments) {
  ++checked;
  if (right || ++wrong > 20) return;
  std::printf(format, arguments...);
  std::puts("");
}

#define EXPECT(condition) expect(condition, "line %d: %s", __LINE__, #condition)

inline int verdict() {
  std::printf("%ld checked, %ld wrong\n", checked, wrong);
  return checked == 0 || wrong != 0;
}

// Zeroed memory that the host and the GPU can both use. It is never freed.
template <class T>
T* shared(std::size_t count = 1) {
  T* memory = nullptr;
  HIP(hipHostMalloc(&memory, count * sizeof(T)));
  std::memset(static_cast<void*>(memory), 0, count * sizeof(T));
  return memory;
}

inline void finish() {
  HIP(hipGetLastError());
  HIP(hipDeviceSynchronize());
}

template <class Function>
__global__ void each_thread(Function function) {
  function(blockIdx.x * blockDim.x + threadIdx.x);
}

// Runs a function of the thread's number on the GPU, and waits for it.
template <class Function>
void on_gpu(int blocks, int threads, Function function) {
  each_thread<<<blocks, threads>>>(function);
  finish();
}

// The same number each time, whose bits look random.
BOTH inline std::uint64_t scramble(std::uint64_t seed) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15;
  seed = (seed ^ seed >> 31) * 0xd6e8feb86659fd93;
  return seed ^ seed >> 32;
}
