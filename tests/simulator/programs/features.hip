// What ordinary programs ask of a GPU beyond kernels and copies: its clocks, a cooperative launch,
// and with two GPUs each other's memory.
#include <hip/hip_runtime.h>
// This must come second.
#include <hip/hip_cooperative_groups.h>

#include <unistd.h>

#include <chrono>

#include "check.h"

static int attribute(hipDeviceAttribute_t name) {
  int value = 0;
  HIP(hipDeviceGetAttribute(&value, name, 0));
  return value;
}

static long microseconds() {
  using namespace std::chrono;
  return duration_cast<std::chrono::microseconds>(steady_clock::now().time_since_epoch()).count();
}

// Each reading of a counter lies between two of the host's clock, so load cannot make this fail.
template <class Read>
void check_rate(hipDeviceAttribute_t rate, Read read) {
  long* ticks = shared<long>(2);
  long before[2], after[2];
  for (int index = -1; index < 2; ++index) {
    const int slot = std::max(index, 0);  // The first launch only loads the code.
    before[slot] = microseconds();
    on_gpu(1, 1, [=] __device__(int) { ticks[slot] = read(); });
    after[slot] = microseconds();
    while (index == 0 && microseconds() < after[0] + 300'000) usleep(1000);
  }
  const double elapsed = (ticks[1] - ticks[0]) * 1000.0 / attribute(rate);
  EXPECT(elapsed > 0.99 * (before[1] - after[0]) && elapsed < 1.01 * (after[1] - before[0]));
}

// Each round reads what another group wrote in the last.
__global__ void pass_round(int* cells, int rounds) {
  const auto grid = cooperative_groups::this_grid();
  const int own = grid.thread_rank();
  const int next = (own + blockDim.x) % grid.size();
  for (int round = 0; round < rounds; ++round) {
    const int seen = cells[next];
    grid.sync();
    cells[own] = seen + 1;
    grid.sync();
  }
}

// With as many groups as the runtime says can be on the GPU at once.
static void check_cooperative_launch() {
  int threads = 128, rounds = 3, groups = 0;
  HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor(&groups, pass_round, threads, 0));
  groups *= attribute(hipDeviceAttributeMultiprocessorCount);
  const int count = groups * threads;
  int* cells = shared<int>(count);
  for (int i = 0; i < count; ++i) cells[i] = 10 * i;
  void* arguments[] = {&cells, &rounds};
  HIP(hipLaunchCooperativeKernel(pass_round, groups, threads, arguments, 0, nullptr));
  finish();
  EXPECT(groups > 1);
  for (int i = 0; i < count; ++i) EXPECT(cells[i] == (i + rounds * threads) % count * 10 + rounds);
}

static void check_peer_access() {
  int possible = 0, values[64] = {}, *near, *far;
  HIP(hipDeviceCanAccessPeer(&possible, 0, 1));
  EXPECT(possible);
  HIP(hipSetDevice(1));
  HIP(hipMalloc(&far, sizeof values));
  HIP(hipSetDevice(0));
  HIP(hipMalloc(&near, sizeof values));
  HIP(hipDeviceEnablePeerAccess(1, 0));
  on_gpu(1, 64, [=] __device__(int i) { far[i] = i * i; });
  HIP(hipMemcpyPeer(near, 0, far, 1, sizeof values));
  HIP(hipMemcpy(values, near, sizeof values, hipMemcpyDeviceToHost));
  for (int i = 0; i < 64; ++i) EXPECT(values[i] == i * i);
}

int main(int count, char** words) {
  for (int index = 1; index < count; ++index) {
    if (!std::strcmp(words[index], "clock")) {
      check_rate(hipDeviceAttributeClockRate, [] __device__() -> long { return clock64(); });
    }
    if (!std::strcmp(words[index], "wall-clock")) {
      check_rate(hipDeviceAttributeWallClockRate, [] __device__() -> long { return wall_clock64(); });
    }
    if (!std::strcmp(words[index], "cooperative")) check_cooperative_launch();
    if (!std::strcmp(words[index], "peers")) check_peer_access();
  }
  return verdict();
}
