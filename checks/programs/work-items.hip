// Kernels whose work-items each have their own values. Each argument names a kernel to launch.
#include <hip/hip_runtime.h>
#include <string.h>
#define CALLED __device__ __attribute__((noinline))

struct Sample {
  char tag;
  double weight;
  short pair[2];
};
struct Large {
  int items[40];
};
__device__ int launches = 77;
__constant__ int primes[3] = {2, 3, 5};

template <typename T> CALLED T scaled(const T &amount, int *factor) {
  T product = amount * *factor;
  return product; // in the template
}

// Two work-groups of 5 x 4 work-items.
__global__ void variables(int *out, Sample given) {
  __shared__ int tile[20];
  int item = threadIdx.y * 5 + threadIdx.x;
  int near[3] = {item - 1, item, item + 1};
  float4 corner = {1, 2, 3, item * 0.5f};
  int *in_tile = &tile[item];
  *in_tile = 100 + item;
  int total = scaled(given.weight, &near[2]); // all are set
  if (item % 8 == 3) {
    int rare = item * 10;
    total += rare; // in the branch
  }
  out[blockIdx.x * 20 + item] = total + corner.w + launches + primes[1]; // after the branch
}

CALLED Sample make_sample(int item) { return {'s', item * 0.25, {7, (short)-item}}; }
CALLED float4 make_corner(int item) { return {1, 2, 3, (float)item}; }
CALLED Large make_large(int item) {
  Large made;
  made.items[39] = item;
  return made; // the large one
}

CALLED long factorial(int n) {
  if (n <= 1)
    return 1; // at the bottom
  return n * factorial(n - 1);
}

__device__ __attribute__((always_inline)) inline long inlined(int depth) {
  int start = depth + 1;
  return factorial(start); // in the inlined function
}

// One work-group of 4 work-items.
__global__ void calls(int *out) {
  int item = threadIdx.x;
  long product = inlined(item); // the first call
  Sample sample = make_sample(item);
  float4 corner = make_corner(item);
  Large large = make_large(item);
  out[item] = product + sample.pair[1] + corner.w + large.items[39]; // after the calls
}

// One work-group of 8 work-items.
__global__ void two_tiles(int *out) {
  __shared__ int left[8], right[8];
  left[threadIdx.x] = right[threadIdx.x] = 500 + threadIdx.x;
  __syncthreads(); // both tiles are set
  out[threadIdx.x] = left[7] + right[0];
}

// Prologue analysis cannot tell which register s_movreld writes, even if it is skipped. The rules are those that
// clang 23 gives a function that calls no other: its frame is at s32, and it returns to s[30:31].
CALLED int with_rules(int item) {
  asm volatile(".cfi_llvm_def_aspace_cfa 64, 0, 6\n"
               ".cfi_escape 0x10, 16, 8, 0x90, 62, 0x93, 4, 0x90, 63, 0x93, 4\n"
               "s_cmp_eq_u32 0, 0\n s_cbranch_scc1 1\n s_movreld_b32 s20, s21" ::: "scc");
  return item; // after the instruction
}

__global__ void rules(int *out) { out[threadIdx.x] = with_rules(threadIdx.x + 40); }

int main(int argc, char **argv) {
  int *out, host[40];
  if (hipMalloc(&out, sizeof host) != hipSuccess)
    return 1;
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "variables"))
      variables<<<2, dim3(5, 4)>>>(out, {'g', 2.0, {8, 9}});
    else if (!strcmp(argv[i], "calls"))
      calls<<<1, 4>>>(out);
    else if (!strcmp(argv[i], "rules"))
      rules<<<1, 1>>>(out);
    else
      two_tiles<<<1, 8>>>(out);
    if (hipMemcpy(host, out, sizeof host, hipMemcpyDeviceToHost) != hipSuccess)
      return 1;
    printf("%s gave %d %d %d %d\n", argv[i], host[0], host[1], host[2], host[3]);
  }
  return 0;
}
