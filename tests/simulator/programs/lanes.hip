// Operations across the lanes of a wave, and across the waves of a work-group.
#include "check.h"

constexpr int threads = 192;

int wave_size;

template <class Gpu, class Host>
void compare(const char* name, Gpu gpu, Host host) {
  static long* const found = shared<long>(threads);
  on_gpu(1, threads, [=, found = found] __device__(int i) { found[i] = gpu(i, i % warpSize); });
  for (int i = 0; i < threads; ++i) {
    const long expected = host(i, i % wave_size);
    expect(found[i] == expected, "%s in thread %d is %ld, not %ld", name, i, found[i], expected);
  }
}

#define COMPARE(gpu, host)                                          \
  compare(                                                          \
      #gpu, [] __device__(int i, int lane) -> long { return gpu; }, \
      [](int i, int lane) -> long { return host; })

// No more, since on gfx10 a shuffle cannot cross the middle of a wave of 64.
__device__ int sum_of_32(int value) {
  for (int distance = 1; distance < 32; distance *= 2) value += __shfl_xor(value, distance);
  return value;
}

template <int control>
__device__ int dpp(int value) {
  return __builtin_amdgcn_update_dpp(0, value, control, 0xf, 0xf, true);
}

__device__ int prefix_sum_of_row(int value) {
  constexpr int row_shift_right = 0x110;
  value += dpp<row_shift_right + 1>(value);
  value += dpp<row_shift_right + 2>(value);
  value += dpp<row_shift_right + 4>(value);
  return value + dpp<row_shift_right + 8>(value);
}

template <class T>
__device__ T reversed_in_group(T value) {
  __shared__ T values[threads];
  values[threadIdx.x] = value;
  __syncthreads();
  return values[threads - 1 - threadIdx.x];
}

int main() {
  int* size = shared<int>();
  on_gpu(1, 1, [=] __device__(int) { *size = warpSize; });
  wave_size = *size;
  std::printf("waves of %d\n", wave_size);

  COMPARE(__lane_id(), lane);
  COMPARE(__shfl(i, 5, 32), i - lane % 32 + 5);
  COMPARE(__shfl_up(i, 3, 16), lane % 16 < 3 ? i : i - 3);
  COMPARE(__shfl_down(i * 1e10, 1, 32), (lane % 32 == 31 ? i : i + 1) * 1e10);
  COMPARE(__ballot(lane % 2), 0xaaaaaaaaaaaaaaaa >> (64 - wave_size));
  COMPARE(__any(i == 70), i / wave_size == 70 / wave_size);
  COMPARE(__all(i != 70), i / wave_size != 70 / wave_size);
  COMPARE(__builtin_amdgcn_readfirstlane(i), i - lane);
  COMPARE(__builtin_amdgcn_readlane(i, 9), i - lane + 9);
  COMPARE(__builtin_amdgcn_ds_swizzle(i, 0x101f), i ^ 4);
  COMPARE(__builtin_amdgcn_ds_permute((lane ^ 3) * 4, i), i ^ 3);
  COMPARE(dpp<0x1b>(i), i ^ 3);
  COMPARE(dpp<0x140>(i), i ^ 15);
  COMPARE(prefix_sum_of_row(lane % 16), lane % 16 * (lane % 16 + 1) / 2);
  COMPARE(reversed_in_group<signed char>(i), static_cast<signed char>(threads - 1 - i));
  COMPARE(reversed_in_group<short>(-i), i + 1 - threads);
  COMPARE(reversed_in_group<int4>({i, 0, 0, 2 * i}).w, 2 * (threads - 1 - i));
  COMPARE(sum_of_32(lane % 32), 31 * 32 / 2);
#ifdef __OPTIMIZE__  // At -O0, clang 17 cannot compile it for gfx1030.
  COMPARE(__syncthreads_count(i % 3 == 0), threads / 3);
#endif
  return verdict();
}
