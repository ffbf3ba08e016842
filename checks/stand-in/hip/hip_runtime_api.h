// What the host calls. There is one device, and everything is done by the time a call returns.
#pragma once

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <hip/hip_vector_types.h>

enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorMemoryAllocation = 2,
  hipErrorInvalidConfiguration = 9,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorNotReady = 600,
  hipErrorUnknown = 999,
};

namespace gdbproof {
constexpr int MAX_BLOCK = 1024, MAX_SHARED = 65536;
inline hipError_t last_error;
inline hipError_t fail(hipError_t error) { return last_error = error; }
} // namespace gdbproof

inline hipError_t hipPeekAtLastError() { return gdbproof::last_error; }
inline hipError_t hipGetLastError() {
  hipError_t error = gdbproof::last_error;
  gdbproof::last_error = hipSuccess;
  return error;
}

#define GDBPROOF_ERRORS(CASE) \
  CASE(hipSuccess, "no error") \
  CASE(hipErrorInvalidValue, "invalid argument") \
  CASE(hipErrorOutOfMemory, "out of memory") \
  CASE(hipErrorInvalidConfiguration, "invalid configuration argument") \
  CASE(hipErrorInvalidDevice, "invalid device ordinal")
#define GDBPROOF_NAME(code, text) error == code ? #code:
#define GDBPROOF_TEXT(code, text) error == code ? text:
inline const char *hipGetErrorName(hipError_t error) { return GDBPROOF_ERRORS(GDBPROOF_NAME) "hipErrorUnknown"; }
inline const char *hipGetErrorString(hipError_t error) { return GDBPROOF_ERRORS(GDBPROOF_TEXT) "unknown error"; }

// The device

constexpr int warpSize = 64;

struct hipDeviceProp_t {
  char name[256] = "CPU stand-in", gcnArchName[256] = "stand-in";
  size_t totalGlobalMem = 1 << 30, totalConstMem = 1 << 30, sharedMemPerBlock = gdbproof::MAX_SHARED;
  int major = 9, minor = 0, warpSize = ::warpSize, multiProcessorCount = 1, clockRate = 1000000;
  int managedMemory = 1, maxThreadsPerBlock = gdbproof::MAX_BLOCK;
  int maxThreadsDim[3] = {1024, 1024, 1024}, maxGridSize[3] = {2147483647, 65536, 65536};
};

inline hipError_t hipInit(unsigned) { return hipSuccess; }
inline hipError_t hipGetDeviceCount(int *count) { return *count = 1, hipSuccess; }
inline hipError_t hipGetDevice(int *device) { return *device = 0, hipSuccess; }
inline hipError_t hipSetDevice(int device) { return device ? gdbproof::fail(hipErrorInvalidDevice) : hipSuccess; }
inline hipError_t hipGetDeviceProperties(hipDeviceProp_t *to, int device) { return *to = {}, hipSetDevice(device); }
inline hipError_t hipDeviceSynchronize() { return hipSuccess; }
inline hipError_t hipDeviceReset() { return hipSuccess; }

// Streams and events

using hipStream_t = struct ihipStream_t *;
using hipEvent_t = timespec *;
enum { hipStreamDefault = 0, hipStreamNonBlocking = 1, hipEventDefault = 0, hipEventDisableTiming = 2 };

inline hipError_t hipStreamCreate(hipStream_t *stream) { return *stream = hipStream_t(malloc(1)), hipSuccess; }
inline hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned) { return hipStreamCreate(stream); }
inline hipError_t hipStreamQuery(hipStream_t) { return hipSuccess; }
inline hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }
inline hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned = 0) { return hipSuccess; }
inline hipError_t hipStreamDestroy(hipStream_t stream) { return free(stream), hipSuccess; }

inline hipError_t hipEventCreate(hipEvent_t *event) { return *event = new timespec(), hipSuccess; }
inline hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned) { return hipEventCreate(event); }
inline hipError_t hipEventRecord(hipEvent_t event, hipStream_t = nullptr) {
  return clock_gettime(CLOCK_MONOTONIC, event), hipSuccess;
}
inline hipError_t hipEventQuery(hipEvent_t) { return hipSuccess; }
inline hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }
inline hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t from, hipEvent_t to) {
  return *milliseconds = (to->tv_sec - from->tv_sec) * 1e3 + (to->tv_nsec - from->tv_nsec) / 1e6, hipSuccess;
}
inline hipError_t hipEventDestroy(hipEvent_t event) { return delete event, hipSuccess; }

// Memory

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};
enum { hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2, hipMemAttachGlobal = 1 };

template <class T> hipError_t hipMalloc(T **pointer, size_t size) {
  *pointer = size ? static_cast<T *>(calloc(1, size)) : nullptr;
  return *pointer || !size ? hipSuccess : gdbproof::fail(hipErrorOutOfMemory);
}
template <class T> hipError_t hipMallocManaged(T **to, size_t size, unsigned = 0) { return hipMalloc(to, size); }
template <class T> hipError_t hipHostMalloc(T **to, size_t size, unsigned = 0) { return hipMalloc(to, size); }
template <class T> hipError_t hipHostAlloc(T **to, size_t size, unsigned = 0) { return hipMalloc(to, size); }
template <class T> hipError_t hipMallocHost(T **to, size_t size) { return hipMalloc(to, size); }
template <class T> hipError_t hipMallocAsync(T **to, size_t size, hipStream_t) { return hipMalloc(to, size); }
inline hipError_t hipHostGetDevicePointer(void **to, void *host, unsigned) { return *to = host, hipSuccess; }
inline hipError_t hipMemPrefetchAsync(const void *, size_t, int, hipStream_t = nullptr) { return hipSuccess; }

inline hipError_t hipFree(void *pointer) { return free(pointer), hipSuccess; }
inline hipError_t hipHostFree(void *pointer) { return hipFree(pointer); }
inline hipError_t hipFreeHost(void *pointer) { return hipFree(pointer); }
inline hipError_t hipFreeAsync(void *pointer, hipStream_t) { return hipFree(pointer); }

inline hipError_t hipMemset(void *to, int byte, size_t size) {
  return to || !size ? (memset(to, byte, size), hipSuccess) : gdbproof::fail(hipErrorInvalidValue);
}
inline hipError_t hipMemsetAsync(void *to, int byte, size_t size, hipStream_t = nullptr) {
  return hipMemset(to, byte, size);
}
inline hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind = hipMemcpyDefault) {
  return (to && from) || !size ? (memmove(to, from, size), hipSuccess) : gdbproof::fail(hipErrorInvalidValue);
}
inline hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind, hipStream_t = nullptr) {
  return hipMemcpy(to, from, size);
}
inline hipError_t hipMemcpyHtoD(void *to, const void *from, size_t size) { return hipMemcpy(to, from, size); }
inline hipError_t hipMemcpyDtoH(void *to, const void *from, size_t size) { return hipMemcpy(to, from, size); }
inline hipError_t hipMemcpyDtoD(void *to, const void *from, size_t size) { return hipMemcpy(to, from, size); }

#define HIP_SYMBOL(name) name
template <class T>
hipError_t hipMemcpyToSymbol(T &symbol, const void *from, size_t size, size_t offset = 0,
                             hipMemcpyKind = hipMemcpyHostToDevice) {
  return hipMemcpy((char *)&symbol + offset, from, size);
}
template <class T>
hipError_t hipMemcpyFromSymbol(void *to, T &symbol, size_t size, size_t offset = 0,
                               hipMemcpyKind = hipMemcpyDeviceToHost) {
  return hipMemcpy(to, (char *)&symbol + offset, size);
}
