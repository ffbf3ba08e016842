// Memory that waves share: with the host, in a work-group, across a grid and between GPUs.
// Each argument names a job, which prints a total. It is compiled with -O1.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>

#define LABEL(name) asm volatile(".globl " #name "\n.type " #name ",@function\n" #name ":\n s_nop 0" : : : "memory")
#define DOZE() __builtin_amdgcn_s_sleep(8)

constexpr int shared_words = 64 * 1024 / sizeof(int);

// Upstream GDB cannot read a kernel's variables, so the scripts take these addresses on the host.
volatile int *on_host;
volatile int *flags;
int *on_gpu[2];
int crowd;

extern "C" {

// A GPU may report a watchpoint late, and may lose it if the wave has ended by then.
__global__ void store(volatile int *to, int value) {
  *to = value;
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  for (int turn = 0; turn < 200; ++turn)
    DOZE();
  LABEL(stored);
}

// Counts the words that are still right after the second barrier.
__global__ void fill_shared_memory(int *total) {
  __shared__ volatile int words[shared_words];
  for (int i = threadIdx.x; i < shared_words; i += blockDim.x)
    words[i] = 7 * i + blockIdx.x;
  __syncthreads();
  LABEL(shared_memory_full);
  __syncthreads();
  int right = 0;
  for (int i = threadIdx.x; i < shared_words; i += blockDim.x)
    right += words[i] == int(7 * i + blockIdx.x);
  atomicAdd(total, right);
}

// Each of two work-groups adds what the other wrote. Neither ends before both have passed the label.
__global__ void meet_across_grid(volatile int *slots) {
  slots[1 + blockIdx.x] = 10 + blockIdx.x;
  cooperative_groups::this_grid().sync();
  LABEL(grid_has_met);
  cooperative_groups::this_grid().sync();
  atomicAdd((int *)slots, slots[2 - blockIdx.x]);
}

// Counts itself in, then waits for flags[1].
__global__ void keep_spinning(volatile int *flags) {
  __hip_atomic_fetch_add((int *)flags, 1, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_SYSTEM);
  while (!flags[1])
    DOZE();
}

} // extern "C"

#pragma clang optimize off // The scripts stop in the host's empty functions.

static void must(hipError_t status) {
  if (status != hipSuccess) {
    fprintf(stderr, "HIP failed: %s\n", hipGetErrorString(status));
    exit(1);
  }
}

static void prepared() {}

static void copied() {}

static void write_from_both_sides() {
  must(hipHostMalloc((void **)&on_host, sizeof *on_host, hipHostMallocCoherent));
  store<<<1, 1>>>(on_host, 1); // Some drivers lose a watchpoint that is set before the first launch.
  must(hipDeviceSynchronize());
  prepared();
  store<<<1, 1>>>(on_host, 2);
  must(hipDeviceSynchronize());
  *on_host = 3;
}

static void launch_cooperatively() {
  int offered = 0;
  must(hipDeviceGetAttribute(&offered, hipDeviceAttributeCooperativeLaunch, 0));
  void *arguments[] = {&on_gpu[0]};
  if (!offered || hipLaunchCooperativeKernel((void *)meet_across_grid, 2, 1, arguments, 0, nullptr) != hipSuccess) {
    puts("there is no cooperative launch");
    exit(0);
  }
}

// A wave spins on each GPU while the first GPU's word is copied to the second.
static void spin_on_two_gpus() {
  alarm(100); // Nothing else ends the kernels if the debugger fails.
  must(hipHostMalloc((void **)&flags, 2 * sizeof *flags, hipHostMallocCoherent | hipHostMallocPortable));
  flags[0] = flags[1] = 0;
  hipStream_t streams[2];
  for (int gpu : {1, 0}) {
    int word = 100 + gpu;
    must(hipSetDevice(gpu));
    must(hipMalloc(&on_gpu[gpu], sizeof word));
    must(hipMemcpy(on_gpu[gpu], &word, sizeof word, hipMemcpyHostToDevice));
    must(hipStreamCreateWithFlags(&streams[gpu], hipStreamNonBlocking));
    keep_spinning<<<1, 1, 0, streams[gpu]>>>(flags);
  }
  while (flags[0] < 2)
    usleep(1000);
  prepared();
  hipStream_t copying;
  must(hipStreamCreateWithFlags(&copying, hipStreamNonBlocking));
  must(hipMemcpyPeerAsync(on_gpu[1], 1, on_gpu[0], 0, sizeof(int), copying));
  must(hipStreamSynchronize(copying));
  copied();
  flags[1] = 1;
  must(hipStreamSynchronize(streams[1]));
}

// Each work-group takes a compute unit's shared memory, so most must wait for room.
static void crowd_gpu() {
  alarm(100); // Nothing else ends the kernel if the debugger fails.
  int units = 0;
  must(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  must(hipHostMalloc((void **)&flags, 2 * sizeof *flags, hipHostMallocCoherent));
  flags[0] = flags[1] = 0;
  crowd = 4 * units;
  keep_spinning<<<crowd, 1, sizeof(int) * shared_words>>>(flags);
  for (int started = -1; flags[0] < 2 || flags[0] != started; usleep(100000))
    started = flags[0];
  prepared();
}

// Without peer access, the word's own GPU writes it.
static void store_to_first_gpu() {
  int is_peer = 0;
  must(hipDeviceCanAccessPeer(&is_peer, 1, 0));
  must(hipSetDevice(is_peer));
  if (is_peer)
    must(hipDeviceEnablePeerAccess(0, 0));
  store<<<1, 1>>>(on_gpu[0], 1);
  must(hipDeviceSynchronize());
  prepared();
  store<<<1, 1>>>(on_gpu[0], 2);
}

int main(int, char **argv) {
  for (char **job = argv + 1; *job; ++job) {
    auto is = [&](const char *name) { return !strcmp(*job, name); };
    int words[3] = {};
    must(hipMalloc(&on_gpu[0], sizeof words));
    must(hipMemcpy(on_gpu[0], words, sizeof words, hipMemcpyHostToDevice));
    if (is("both-sides"))
      write_from_both_sides();
    else if (is("shared"))
      fill_shared_memory<<<2, 128>>>(on_gpu[0]);
    else if (is("cooperative"))
      launch_cooperatively();
    else if (is("two-gpus"))
      spin_on_two_gpus();
    else if (is("crowd"))
      crowd_gpu();
    else if (is("peer"))
      store_to_first_gpu();
    must(hipDeviceSynchronize());
    must(hipMemcpy(words, on_gpu[0], sizeof *words, hipMemcpyDeviceToHost));
    printf("the total is %d\n", words[0]);
    fflush(stdout);
  }
  return 0;
}
