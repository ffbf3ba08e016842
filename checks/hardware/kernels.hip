// The program of every script in this folder. Its argument says which kernel to launch.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/prctl.h>
#include <unistd.h>

#include <hip/hip_runtime.h>

// The other branches are for the host's pass of hipcc, and for rehearsing the scripts on the CPU.
#ifdef __HIP_DEVICE_COMPILE__
#define WAIT_FOR_WORKGROUP() __syncthreads()
#define FINISH_STORES() __threadfence_system()
#define DOZE() __builtin_amdgcn_s_sleep(8)
// With precise memory reporting, the wave stops at the instruction after the load.
#define LOAD_FROM_NULL(word) asm volatile("s_load_dword %0, %1, 0x0\n s_nop 7" : "=s"(word) : "s"(0ull))
#else
#define WAIT_FOR_WORKGROUP()
#define FINISH_STORES()
#define DOZE() asm volatile("nop")
#define LOAD_FROM_NULL(word) word = *(volatile int *)nullptr
#endif

// Upstream GDB cannot read a kernel's variables, so conditions and watchpoints go through these.
int launch_number;
int *device_total;

extern "C" {

__global__ void add_amount(int *total, int amount) {
  *total += amount;
  FINISH_STORES();
  // A watchpoint may be reported some instructions late, and is lost if the wave has ended by then.
  for (int i = 0; i < 10000; ++i)
    DOZE();
}

// When one wave gets here, every wave of its work-group has started.
__device__ __attribute__((noinline)) void all_present(int *total) { atomicAdd(total, 1); }

__global__ void gather(int *total) {
  WAIT_FOR_WORKGROUP();
  all_present(total);
}

__global__ void count_aloud(int *total) {
  if (atomicAdd(total, 1) == 0)
    printf("the first of %d is here\n", int(blockDim.x));
}

__global__ void load_from_null(int *total) {
  int word;
  LOAD_FROM_NULL(word);
  *total = word;
}

__global__ void spin(volatile int *stop) {
  while (!*stop)
    DOZE();
}

} // extern "C"

static void must(hipError_t status) {
  if (status != hipSuccess) {
    std::fprintf(stderr, "HIP failed: %s\n", hipGetErrorString(status));
    std::exit(1);
  }
}

static void between_launches() { must(hipDeviceSynchronize()); }

int main(int argc, char **argv) {
  std::string wanted = argc > 1 ? argv[1] : "";
  must(hipMalloc(&device_total, sizeof(int)));
  must(hipMemset(device_total, 0, sizeof(int)));
  if (wanted == "add") {
    for (launch_number = 1; launch_number <= 4; ++launch_number) {
      add_amount<<<1, 1>>>(device_total, 10 * launch_number);
      between_launches();
    }
  } else if (wanted == "gather") {
    gather<<<1, 256>>>(device_total);
  } else if (wanted == "count") {
    count_aloud<<<1, 128>>>(device_total);
  } else if (wanted == "fault") {
    load_from_null<<<1, 1>>>(device_total);
  } else if (wanted == "spin") {
    alarm(60); // Nothing else ends it if no debugger comes.
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    // The first launch loads the code, which is slow; the next one starts at once.
    gather<<<1, 1>>>(device_total);
    must(hipMemset(device_total, 0, sizeof(int)));
    between_launches();
    std::printf("attach %d\n", getpid());
    std::fflush(stdout);
    spin<<<1, 1>>>(device_total);
  }
  int total = 0;
  must(hipDeviceSynchronize());
  must(hipMemcpy(&total, device_total, sizeof total, hipMemcpyDeviceToHost));
  std::printf("the total is %d\n", total);
  return 0;
}
