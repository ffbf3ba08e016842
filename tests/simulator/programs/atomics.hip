// Every atomic, in global memory, in LDS and through a generic pointer, from several waves at once.
#include <algorithm>

#include "check.h"

constexpr int threads = 200;

template <class T, class Update>
__global__ void update_everywhere(T* results, T* volatile* generic, Update update) {
  __shared__ T lds[2];
  if (threadIdx.x == 0) {
    lds[0] = lds[1] = results[0];
    generic[0] = &results[1];
    generic[1] = &lds[1];
  }
  __syncthreads();
  update(&results[0], threadIdx.x);
  update(&lds[0], threadIdx.x);
  update(generic[0], threadIdx.x);
  update(generic[1], threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) results[2] = lds[0], results[3] = lds[1];
}

// The order of the threads must not matter to the result.
template <class T, class Gpu, class Host>
void compare(const char* name, T first, Gpu gpu, Host host) {
  static T* const results = shared<T>(4);
  static T** const generic = shared<T*>(2);
  results[0] = results[1] = first;
  update_everywhere<<<1, threads>>>(results, generic, gpu);
  finish();
  T expected = first;
  for (int i = 0; i < threads; ++i) expected = host(expected, i);
  for (int i = 0; i < 4; ++i) {
    expect(results[i] == expected, "%s in memory %d gives %g, not %g", name, i, double(results[i]),
           double(expected));
  }
}

#define COMPARE(first, atomic, value, plain)                                \
  compare<T>(                                                               \
      #atomic, first, [] __device__(T * p, int i) { atomic(p, T(value)); }, \
      [](T old, int i) {                                                    \
        const T x = value;                                                  \
        return T(plain);                                                    \
      })

template <class T>
void compare_arithmetic() {
  COMPARE(3, atomicAdd, i, old + x);
  COMPARE(3, atomicExch, 7, x);
  COMPARE(50, atomicMin, i - 100, std::min(old, x));
  COMPARE(50, atomicMax, i - 100, std::max(old, x));
}

template <class T>
__device__ void add_by_swapping(T* p, T value) {
  for (T guess = 0, old; (old = atomicCAS(p, guess, guess + value)) != guess;) guess = old;
}

template <class T>
void compare_integers() {
  compare_arithmetic<T>();
  COMPARE(-1, atomicAnd, ~(T{1} << i % 29), old & x);
  COMPARE(0, atomicOr, T{5} << i % 23, old | x);
  COMPARE(9, atomicXor, scramble(i), old ^ x);
  COMPARE(1, add_by_swapping, i, old + x);
}

void compare_counters() {
  using T = unsigned;
  COMPARE(3, atomicSub, i, old - x);
  COMPARE(3, atomicInc, 76, old >= x ? 0 : old + 1);
  COMPARE(3, atomicDec, 76, old == 0 || old > x ? x : old - 1);
}

// Each thread of several work-groups gets a ticket of its own.
void draw_tickets() {
  constexpr int blocks = 5;
  int* next = shared<int>();
  int* drawn = shared<int>(blocks * threads);
  on_gpu(blocks, threads, [=] __device__(int) { ++drawn[atomicAdd_system(next, 1)]; });
  EXPECT(std::count(drawn, drawn + blocks * threads, 1) == blocks * threads);
}

int main() {
  compare_arithmetic<int>();
  compare_arithmetic<float>();
  compare_arithmetic<double>();
  compare_integers<unsigned>();
  compare_integers<unsigned long long>();
  compare_counters();
  draw_tickets();
  return verdict();
}
