// Launches. Blocks run one after another, and so do a block's work-items, until one reaches a barrier: it
// then keeps its stack, and the next goes on with another.
#pragma once

#include <deque>
#include <tuple>
#include <type_traits>
#include <ucontext.h>

#include <hip/hip_runtime_api.h>

inline dim3 gridDim, blockDim, blockIdx, threadIdx;

#define GDBPROOF_AXIS(axis) \
  inline const unsigned &hipGridDim_##axis = gridDim.axis, &hipBlockDim_##axis = blockDim.axis, \
                        &hipBlockIdx_##axis = blockIdx.axis, &hipThreadIdx_##axis = threadIdx.axis;
GDBPROOF_AXIS(x)
GDBPROOF_AXIS(y)
GDBPROOF_AXIS(z)

namespace gdbproof {

alignas(16) inline char dynamic_shared[MAX_SHARED];

inline size_t volume(dim3 size) { return size_t(size.x) * size.y * size.z; }
inline dim3 place(size_t index, dim3 size) {
  return dim3(index % size.x, index / size.x % size.y, index / size.x / size.y);
}

struct Fiber {
  ucontext_t context;
  bool at_barrier;
  char stack[256 * 1024];
  Fiber() {} // Leaves the stack's pages untouched.
};

struct Grid {
  virtual void run_work_item() = 0;

  static inline Grid *current;
  static inline std::deque<Fiber> fibers;
  ucontext_t scheduler;
  Fiber *running;
  size_t started;

  void run() {
    current = this;
    for (size_t block = 0; block < volume(gridDim); ++block) {
      blockIdx = place(block, gridDim);
      size_t used = 0;
      for (started = 0; started < volume(blockDim); ++used)
        start(used < fibers.size() ? fibers[used] : fibers.emplace_back());
      while (pass_barrier(used))
        continue;
    }
  }

  void wait_at_barrier() {
    dim3 mine = threadIdx;
    running->at_barrier = true;
    swapcontext(&running->context, &scheduler);
    threadIdx = mine;
  }

private:
  static void run_work_items() {
    while (current->started < volume(blockDim)) {
      threadIdx = place(current->started++, blockDim);
      current->run_work_item();
    }
  }

  void start(Fiber &fiber) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
    fiber.context.uc_link = &scheduler;
    makecontext(&fiber.context, run_work_items, 0);
    resume(fiber);
  }

  void resume(Fiber &fiber) {
    running = &fiber;
    fiber.at_barrier = false;
    swapcontext(&scheduler, &fiber.context);
  }

  bool pass_barrier(size_t used) {
    bool any = false;
    for (size_t index = 0; index < used; ++index)
      if (fibers[index].at_barrier) {
        any = true;
        resume(fibers[index]);
      }
    return any;
  }
};

template <class... Arguments> struct Call {
  dim3 grid, block;
  size_t shared;
  std::tuple<Arguments...> arguments;

  template <class Kernel> void run(Kernel kernel) const {
    if (!volume(grid) || !volume(block) || volume(block) > MAX_BLOCK)
      return void(fail(hipErrorInvalidConfiguration));
    if (shared > MAX_SHARED)
      return void(fail(hipErrorInvalidValue));
    auto body = [&] { std::apply(kernel, arguments); };
    struct Launched : Grid {
      decltype(body) &work;
      Launched(decltype(body) &work) : work(work) {}
      void run_work_item() override { work(); }
    };
    gridDim = grid;
    blockDim = block;
    Launched(body).run();
  }
};

// kernel<<<grid, block>>>(arguments) is rewritten as kernel % Launch(grid, block)(arguments).
struct Launch {
  dim3 grid, block;
  size_t shared;
  Launch(dim3 grid, dim3 block, size_t shared = 0, hipStream_t = nullptr)
      : grid(grid), block(block), shared(shared) {}
  template <class... Arguments> Call<Arguments...> operator()(Arguments... arguments) const {
    return {grid, block, shared, {arguments...}};
  }
};

// On their way through Call, NULL and 0 have become plain numbers.
template <class Parameter, class Argument> Parameter as(Argument argument) {
  if constexpr (std::is_pointer_v<Parameter> && std::is_integral_v<Argument>)
    return nullptr;
  else
    return argument;
}

template <class... Parameters, class... Arguments>
void operator%(void (*kernel)(Parameters...), const Call<Arguments...> &call) {
  call.run([kernel](Arguments... arguments) { kernel(as<Parameters>(arguments)...); });
}

template <class Deduced, class... Arguments> void operator%(Deduced kernel, const Call<Arguments...> &call) {
  call.run(kernel);
}

} // namespace gdbproof

inline void __syncthreads() { gdbproof::Grid::current->wait_at_barrier(); }

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  ((kernel) % gdbproof::Launch(grid, block, shared, stream)(__VA_ARGS__))

// The rewriter puts these for a template's bare name, and for `extern __shared__ TYPE name[]`.
#define GDBPROOF_DEDUCED(kernel) ([](auto... arguments) { kernel(arguments...); })
#define GDBPROOF_DYNAMIC_SHARED(name, ...) static auto *const name = (__VA_ARGS__ *)gdbproof::dynamic_shared
#define HIP_DYNAMIC_SHARED(type, name) GDBPROOF_DYNAMIC_SHARED(name, type);
