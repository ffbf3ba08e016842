// Streams, events, symbols, vectors, atomics and a launch that is refused.
#include <hip/hip_runtime.h>
#include <iostream>
using namespace std;

__constant__ float4 weights;
__device__ int highest;

__global__ void __launch_bounds__(64) weigh() {
  float4 scaled = 2.0f * weights + make_float4(1, 1, 1, threadIdx.x);
  atomicMax(&highest, min(int(scaled.w * rsqrtf(0.25f) * __expf(0) + 0.5f), 100));
}

int main() {
  hipDeviceProp_t device;
  hipStream_t stream;
  hipEvent_t start, stop;
  float4 given = make_float4(1, 2, 3, 4);
  float milliseconds = -1;
  int result;
  hipGetDeviceProperties(&device, 0);
  hipStreamCreate(&stream);
  hipEventCreate(&start);
  hipEventCreate(&stop);
  hipMemcpyToSymbol(HIP_SYMBOL(weights), &given, sizeof given);
  hipEventRecord(start, stream);
  weigh<<<1, 8, 0, stream>>>();
  hipEventRecord(stop, stream);
  hipEventSynchronize(stop);
  hipEventElapsedTime(&milliseconds, start, stop);
  hipMemcpyFromSymbol(&result, HIP_SYMBOL(highest), sizeof result);
  weigh<<<1, device.maxThreadsPerBlock + 1>>>();
  bool refused = hipGetLastError() != hipSuccess;
  cout << max(result, 0) << " " << (milliseconds >= 0) << " " << refused << endl; // prints: 30 1 1
}
