// The runtime's ordinary API. The argument is this file's code object, to load as a module.
#include <algorithm>
#include <vector>

#include "check.h"

constexpr int count = 1000;
constexpr std::size_t bytes = count * sizeof(int);

__device__ int total;
__constant__ int factor;

extern "C" __global__ void add(int* values, int amount) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] += amount;
}

void launch_add(int* values, int amount, hipStream_t stream = nullptr) {
  add<<<4, 256, 0, stream>>>(values, amount);
}

bool all_are(const int* values, int expected) {
  std::vector<int> copy(count);
  HIP(hipMemcpy(copy.data(), values, bytes, hipMemcpyDefault));
  return std::count(copy.begin(), copy.end(), expected) == count;
}

int* zeros_on_device() {
  int* values = nullptr;
  HIP(hipMalloc(&values, bytes));
  HIP(hipMemset(values, 0, bytes));
  finish();
  return values;
}

void streams_and_events() {
  int* values = zeros_on_device();
  hipStream_t first, second;
  hipEvent_t start, added;
  HIP(hipStreamCreate(&first));
  HIP(hipStreamCreate(&second));
  HIP(hipEventCreate(&start));
  HIP(hipEventCreate(&added));
  HIP(hipEventRecord(start, first));
  launch_add(values, 3, first);
  HIP(hipEventRecord(added, first));
  HIP(hipStreamWaitEvent(second, added, 0));
  int* pinned = shared<int>(count);
  HIP(hipMemcpyAsync(pinned, values, bytes, hipMemcpyDeviceToHost, second));
  HIP(hipStreamSynchronize(second));
  EXPECT(pinned[count - 1] == 3);
  float milliseconds = -1;
  HIP(hipEventElapsedTime(&milliseconds, start, added));
  EXPECT(milliseconds >= 0);
  HIP(hipStreamDestroy(first));
  HIP(hipFree(values));
}

void pitched_memory() {
  constexpr int width = 50, height = count / width;
  constexpr std::size_t row = width * sizeof(int);
  char* rows = nullptr;
  constexpr std::size_t pitch = 256;  // hipMallocPitch needs image support, which gfx942 lacks.
  HIP(hipMalloc(&rows, pitch * height));
  std::vector<int> values(count, 4);
  HIP(hipMemcpy2D(rows, pitch, values.data(), row, row, height, hipMemcpyHostToDevice));
  on_gpu(height, width, [=] __device__(int i) {
    reinterpret_cast<int*>(rows + i / width * pitch)[i % width] += i;
  });
  HIP(hipMemcpy2D(values.data(), row, rows, pitch, row, height, hipMemcpyDeviceToHost));
  for (int i = 0; i < count; ++i) EXPECT(values[i] == 4 + i);
}

void managed_and_registered_memory() {
  int* managed = nullptr;
  HIP(hipMallocManaged(&managed, bytes));
  std::fill_n(managed, count, 1);
  launch_add(managed, 5);
  finish();
  EXPECT(managed[count - 1] == 6);

  std::vector<int> own(count, 2);
  int* mapped = nullptr;
  HIP(hipHostRegister(own.data(), bytes, hipHostRegisterMapped));
  HIP(hipHostGetDevicePointer(reinterpret_cast<void**>(&mapped), own.data(), 0));
  launch_add(mapped, 5);
  on_gpu(1, 100, [=] __device__(int) { atomicAdd(mapped, 1); });
  EXPECT(own.front() == 107 && own.back() == 7);
  HIP(hipHostUnregister(own.data()));
}

void symbols() {
  int value = 3;
  HIP(hipMemcpyToSymbol(HIP_SYMBOL(factor), &value, sizeof value));
  on_gpu(2, 50, [] __device__(int) { atomicAdd(&total, factor); });
  HIP(hipMemcpyFromSymbol(&value, HIP_SYMBOL(total), sizeof value));
  EXPECT(value == 300);
}

__global__ void count_through_lds(int* cells) {
  extern __shared__ int lds[];
  const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  lds[thread] = block * 100 + thread;
  __syncthreads();
  ++cells[lds[99 - thread]];
}

void three_dimensions_and_occupancy() {
  int* cells = zeros_on_device();
  count_through_lds<<<dim3(1, 5, 2), dim3(5, 4, 5), 100 * sizeof(int)>>>(cells);
  EXPECT(all_are(cells, 1));
  int blocks = 0;
  HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
  EXPECT(blocks > 0);
}

void graphs() {
  int* values = zeros_on_device();
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t ready;
  HIP(hipStreamCreate(&stream));
  HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  launch_add(values, 1, stream);
  launch_add(values, 10, stream);
  HIP(hipStreamEndCapture(stream, &graph));
  HIP(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 3; ++i) HIP(hipGraphLaunch(ready, stream));
  HIP(hipStreamSynchronize(stream));
  EXPECT(all_are(values, 33));
}

void modules(const char* path) {
  int* values = zeros_on_device();
  hipModule_t module;
  hipFunction_t function;
  HIP(hipModuleLoad(&module, path));
  HIP(hipModuleGetFunction(&function, module, "add"));
  int amount = 8;
  void* arguments[] = {&values, &amount};
  HIP(hipModuleLaunchKernel(function, 4, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr));
  EXPECT(all_are(values, 8));
  HIP(hipModuleUnload(module));
}

int main(int, char** arguments) {
  streams_and_events();
  pitched_memory();
  managed_and_registered_memory();
  symbols();
  three_dimensions_and_occupancy();
  graphs();
  modules(arguments[1]);
  return verdict();
}
