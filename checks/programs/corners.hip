// Kernels for the corners of debugging: a wave's last instruction, traps, barriers, jumps and inactive lanes.
// Each argument names a job, which prints a total. It is compiled with -O1.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hip/hip_runtime.h>

#define LABEL(name) ".globl " #name "\n.type " #name ",@function\n" #name ":\n"
#define DOZE() __builtin_amdgcn_s_sleep(8)

int *device_total;
volatile int *flags;

__device__ int exported = 11;
static __device__ int file_local = 22;

extern "C" {

__global__ void end_at_once() { asm volatile(LABEL(last_instruction) "s_endpgm"); }

__global__ void store_seven(int *total) {
  *total = 7; // the store
}

__global__ void abort_soon() { asm volatile("s_nop 0\n" LABEL(before_abort) "s_nop 0\n s_trap 2\n s_nop 0"); }

__global__ void meet_illegal() { asm volatile("s_nop 0\n" LABEL(illegal) ".long 0xffffffff\n s_nop 0"); }

__global__ void jump_to_nowhere() { asm volatile("s_setpc_b64 %0" : : "s"(0x4000ull)); }

// Each labelled instruction depends on its own address. Run in the right places, they store 1 + 10 + 100.
__global__ void jump_about(int *total) {
  int sum;
  asm volatile("s_mov_b32 %0, 0\n"                                   //
               LABEL(reads_pc) "s_getpc_b64 s[20:21]\n"              //
               "1: s_add_u32 s20, s20, 2f - 1b\n"                    //
               "s_addc_u32 s21, s21, 0\n"                            //
               LABEL(calls) "s_swappc_b64 s[22:23], s[20:21]\n"      //
               "s_add_u32 %0, %0, 10\n"                              //
               LABEL(branches) "s_branch 3f\n"                       //
               "2: s_add_u32 %0, %0, 1\n"                            //
               LABEL(returns) "s_setpc_b64 s[22:23]\n"               //
               "3: s_add_u32 %0, %0, 100\n"
               : "=&s"(sum)
               :
               : "s20", "s21", "s22", "s23", "scc");
  *total = sum;
}

// In turn: an invalid operation, a denormal input, overflow, underflow, an inexact result, an integer division by zero.
__global__ void raise_exceptions() {
  float result;
  asm volatile(LABEL(before_exceptions) "v_sqrt_f32 %0, %1\n v_mul_f32 %0, %2, %2\n v_add_f32 %0, %3, %3\n"
               "v_mul_f32 %0, %4, %4\n v_mul_f32 %0, %5, %5\n v_rcp_iflag_f32 %0, 0\n s_nop 0"
               : "=&v"(result)
               : "v"(-1.0f), "v"(0x1p-149f), "v"(0x1p127f), "v"(0x1p-126f), "v"(1.1f));
}

// The other waves of the work-group reach the barrier before the first has left its value for them.
__global__ void wait_for_first(int *total) {
  __shared__ volatile int gift;
  if (threadIdx.x == 0) {
    asm volatile(LABEL(before_gift) "s_nop 0");
    gift = 3;
  }
  __syncthreads();
  atomicAdd(total, gift);
}

// The register of `own` holds 1000 in lane 0, which then sits out while the other lanes put 2000 and more in it.
__global__ void skip_first_lane(int *total) {
  int own = 1000;
  asm volatile("" : "+v"(own));
  if (threadIdx.x != 0) {
    own += 1000 * threadIdx.x;
    long wide = own;
    asm volatile("s_nop 0" : "+v"(own), "+v"(wide));
    asm volatile(LABEL(first_lane_inactive) "s_nop 0" : : "v"(own), "v"(wide));
    atomicAdd(total, own + int(wide));
  }
}

// These two have the frame rules that clang 23 gives every function and kernel: the frame is in private memory.
__device__ __attribute__((noinline)) int with_frame_rule(int value) {
  asm volatile(".cfi_llvm_def_aspace_cfa 64, 0, 6\n s_nop 0\n" LABEL(after_frame_rule) "s_nop 1\n s_nop 2");
  return value + 1;
}

__global__ void call_function(int *total) {
  asm volatile(".cfi_escape 0x0f, 4, 0x30, 0x36, 0xe9, 2\n s_nop 0\n" LABEL(after_kernel_rule) "s_nop 1\n s_nop 2");
  *total = with_frame_rule(*total);
}

__global__ void change_globals(int *total) {
  exported += 100;
  file_local += 100;
  __threadfence_system();
  asm volatile(LABEL(globals_changed) "s_nop 0" : : : "memory");
  *total = *(volatile int *)&exported + *(volatile int *)&file_local;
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

static void all_spinning() {}

static void start_spinning(int waves) {
  alarm(100); // Nothing else ends the kernel if the debugger fails.
  must(hipHostMalloc((void **)&flags, 2 * sizeof *flags, hipHostMallocCoherent));
  flags[0] = flags[1] = 0;
  keep_spinning<<<waves, 1>>>(flags);
  while (flags[0] < waves)
    usleep(1000);
  all_spinning();
}

static void *sleep_for_ever(void *) {
  for (;;)
    pause();
}

// The kernel then kills the other threads, even those that the debugger has yet to resume.
static void leave_at_once() {
  for (int i = 0; i < 100; ++i) {
    pthread_t thread;
    pthread_create(&thread, nullptr, sleep_for_ever, nullptr);
  }
  start_spinning(4);
  _exit(0);
}

static volatile bool may_leave;

static void late_event() {}

// The debugger sets may_leave as it handles a breakpoint of another thread, or of a wave.
static void leave_when_told() {
  alarm(100);
  while (!may_leave)
    usleep(1000);
  _exit(0);
}

static void leave_beside_thread() {
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void *) { return late_event(), sleep_for_ever(nullptr); }, nullptr);
  leave_when_told();
}

static void leave_beside_waves() {
  store_seven<<<8, 1>>>(device_total);
  leave_when_told();
}

static void runtime_gone() {}

// ROCm 6.4 and later shut the runtime down at exit. This does so on any version.
static void shut_down() {
  auto hsa_shut_down = (int (*)())dlsym(RTLD_DEFAULT, "hsa_shut_down");
  while (hsa_shut_down() == 0) { // Each hsa_init needs one.
  }
  runtime_gone();
  _exit(0);
}

// The end of each launch's last wave lets the next launch start.
static void end_often() {
  for (int launch = 0; launch < 20; ++launch)
    end_at_once<<<2, 1>>>();
}

static void replay_graph() {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t ready;
  must(hipStreamCreate(&stream));
  must(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  store_seven<<<1, 1, 0, stream>>>(device_total);
  call_function<<<1, 1, 0, stream>>>(device_total);
  must(hipStreamEndCapture(stream, &graph));
  must(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  for (int replay = 0; replay < 2; ++replay) {
    must(hipGraphLaunch(ready, stream));
    must(hipStreamSynchronize(stream));
  }
}

// Loads the code object "kernel" from memory, and wipes that memory before it launches the kernel.
static void use_wiped_module() {
  const size_t size = 1 << 20;
  void *image = malloc(size);
  FILE *file = fopen("kernel", "rb");
  fread(image, 1, size, file);
  fclose(file);
  hipModule_t module;
  hipFunction_t function;
  must(hipModuleLoadData(&module, image));
  must(hipModuleGetFunction(&function, module, "add_offset"));
  memset(image, 0, size);
  int offset = 5;
  void *arguments[] = {&device_total, &offset};
  must(hipModuleLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, nullptr, arguments, nullptr));
}

static void launch(const char *job) {
  auto is = [&](const char *name) { return !strcmp(job, name); };
  if (is("end"))
    end_often();
  else if (is("many"))
    store_seven<<<8, 1>>>(device_total);
  else if (is("store"))
    store_seven<<<1, 1>>>(device_total);
  else if (is("abort"))
    abort_soon<<<1, 1>>>();
  else if (is("illegal"))
    meet_illegal<<<1, 1>>>();
  else if (is("nowhere"))
    jump_to_nowhere<<<1, 1>>>();
  else if (is("jump"))
    jump_about<<<1, 1>>>(device_total);
  else if (is("arithmetic"))
    raise_exceptions<<<1, 1>>>();
  else if (is("barrier"))
    wait_for_first<<<1, 256>>>(device_total);
  else if (is("lanes"))
    skip_first_lane<<<1, 3>>>(device_total);
  else if (is("call"))
    call_function<<<1, 1>>>(device_total);
  else if (is("globals"))
    change_globals<<<1, 1>>>(device_total);
  else if (is("graph"))
    replay_graph();
  else if (is("wiped"))
    use_wiped_module();
  else if (is("spin"))
    start_spinning(1);
  else if (is("leave"))
    leave_at_once();
  else if (is("leave-thread"))
    leave_beside_thread();
  else if (is("leave-waves"))
    leave_beside_waves();
  else if (is("shut-down"))
    shut_down();
}

static void job_done() {}

// One name, with another type on the GPU, on the host and in kernel.hip.
#ifdef __HIP_DEVICE_COMPILE__
extern "C" __device__ __attribute__((used)) void namesake(short) {}
#else
extern "C" void namesake(char) {}
#endif

int main(int, char **argv) {
  must(hipMalloc(&device_total, 1024));
  for (char **job = argv + 1; *job; ++job) {
    int total = 0;
    must(hipMemcpy(device_total, &total, sizeof total, hipMemcpyHostToDevice));
    launch(*job);
    must(hipDeviceSynchronize());
    must(hipMemcpy(&total, device_total, sizeof total, hipMemcpyDeviceToHost));
    printf("the total is %d\n", total);
    fflush(stdout);
    job_done();
  }
  return 0;
}
