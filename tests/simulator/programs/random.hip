// Runs the random functions of kernels.h on the host and on the GPU, and compares their results.
#include "operations.h"

constexpr int blocks = 3;
constexpr int threads = 100;

// `uniform` is the same for a whole work-group, so that the compiler uses scalar instructions too.
template <class Kernel>
void compare(const char* name) {
  static u64* const found = shared<u64>(blocks * threads);
  on_gpu(blocks, threads,
         [found = found] __device__(int i) { found[i] = Kernel::run(i, blockIdx.x); });
  for (int i = 0; i < blocks * threads; ++i) {
    expect(found[i] == Kernel::run(i, i / threads), "%s differs in thread %d", name, i);
  }
}

#include "kernels.h"

int main() {
  compare_all();
  return verdict();
}
