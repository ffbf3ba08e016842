// The program of most scripts in gpu/. Each argument names a job, which prints a total.
// The kernels avoid branches that only some lanes take: clang 17 miscompiles some of those at -O0.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hip/hip_runtime.h>

#define FUNCTION __device__ __attribute__((noinline))
#define DOZE() __builtin_amdgcn_s_sleep(8)
// A GPU may report a watchpoint or an exception late, and may lose it if the wave has ended by then.
#define LINGER() for (int turn = 0; turn < 200; ++turn) DOZE()

// Upstream GDB cannot read a kernel's variables, so the scripts take these addresses on the host.
int launch_number;
int *device_total;

extern "C" {

__global__ void add_amount(int *total, int amount) {
  *total += amount;
  // A watchpoint comes after this wait for the store. At -O0, __threadfence_system would wait in a callee.
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  LINGER();
}

FUNCTION int triple(int value) {
  return 3 * value; // in the callee
}

__global__ void work_out(int *total) {
  int value = 4;         // the first line
  value += 10;           // the second line
  value = triple(value); // the call
  *total = value;        // after the call
}

// Known values in known registers, at a label that a script can stop at. It stores s20 ^ v20.
__global__ void mix_registers(int *total) {
  int sum;
  asm volatile("s_mov_b32 s20, 40\n"
               "v_mov_b32 v20, 2\n"
               ".globl registers_loaded\n.type registers_loaded,@function\nregisters_loaded:\n"
               "s_add_u32 s20, s20, 1000\n"
               "s_sub_u32 s20, s20, 1000\n"
               "v_mov_b32 v21, s20\n"
               "v_xor_b32 %0, v21, v20\n"
               : "=v"(sum)
               :
               : "s20", "v20", "v21", "scc");
  *total = sum;
}

// When one wave gets here, every wave of its work-group has started.
FUNCTION void all_present(int *total) { __atomic_fetch_add(total, 1, __ATOMIC_RELAXED); }

__global__ void gather_waves(int *total) {
  __builtin_amdgcn_s_barrier();
  all_present(total);
}

// Counts itself in, then waits for flags[1].
__global__ void keep_spinning(volatile int *flags) {
  __hip_atomic_fetch_add((int *)flags, 1, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_SYSTEM);
  while (!flags[1])
    DOZE();
}

// With precise memory reporting, the wave stops at the instruction after the load.
__global__ void load_from_null() {
  int word;
  asm volatile("s_load_dword %0, %1, 0x0\n s_nop 7\n s_waitcnt lgkmcnt(0)" : "=s"(word) : "s"(0ull));
}

// The address is in none of the GPU's apertures.
__global__ void load_from_nowhere(int *total) { *total = *(volatile int *)0x8000000000000000; }

// The wave may stop at the illegal word or a little past it.
__global__ void run_illegal_instruction() {
  asm volatile(".globl illegal_word\n.type illegal_word,@function\nillegal_word:\n"
               ".long 0xffffffff\n .rept 8\n s_nop 0\n .endr");
}

// Bit 14 of the mode register makes a division by zero trap, unless bit 8, DX10_CLAMP, is set.
__global__ void divide_by_zero() {
  float result;
  asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 8, 1), 0\n s_nop 7\n"
               "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 14, 1), 1\n s_nop 7\n v_rcp_f32 %0, 0"
               : "=v"(result));
  LINGER();
}

__global__ void give_up() { __builtin_trap(); }

__global__ void call_debugger(int *total) {
  __builtin_debugtrap();
  *total = 7;
}

} // extern "C"

// After a wave's fault, some versions of HIP abort and others return an error. Both end in SIGABRT here.
static void must(hipError_t status) {
  if (status != hipSuccess) {
    fprintf(stderr, "HIP failed: %s\n", hipGetErrorString(status));
    abort();
  }
}

static void between_launches() { must(hipDeviceSynchronize()); }

volatile int *flags;

static void all_spinning() {}

// Returns when every work-group's one wave is in the loop of `keep_spinning`.
static void start_spinning(dim3 groups) {
  alarm(100); // Nothing else ends the kernel if the debugger fails.
  must(hipHostMalloc((void **)&flags, 2 * sizeof *flags, hipHostMallocCoherent));
  flags[0] = flags[1] = 0;
  keep_spinning<<<groups, 1>>>(flags);
  while (flags[0] < int(groups.x * groups.y * groups.z))
    usleep(1000);
  all_spinning();
}

static void work_while_spinning(int groups) {
  hipStream_t stream;
  must(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  start_spinning(groups);
  work_out<<<1, 1, 0, stream>>>(device_total);
  must(hipStreamSynchronize(stream));
}

static void module_unloaded() {}

// Loads the code object "kernel" from memory, launches it and unloads it.
static void use_module() {
  void *image = malloc(1 << 20);
  FILE *file = fopen("kernel", "rb");
  fread(image, 1, 1 << 20, file);
  fclose(file);
  hipModule_t module;
  hipFunction_t function;
  must(hipModuleLoadData(&module, image));
  must(hipModuleGetFunction(&function, module, "add_offset"));
  int offset = 5;
  void *arguments[] = {&device_total, &offset};
  must(hipModuleLaunchKernel(function, 1, 1, 1, 2, 1, 1, 0, nullptr, arguments, nullptr));
  between_launches();
  must(hipModuleUnload(module));
  free(image);
  module_unloaded();
}

static void launch(const char *job) {
  auto is = [&](const char *name) { return !strcmp(job, name); };
  if (is("add")) {
    for (launch_number = 1; launch_number <= 4; ++launch_number) {
      add_amount<<<1, 1>>>(device_total, 10 * launch_number);
      between_launches();
    }
  } else if (is("work")) {
    work_out<<<1, 1>>>(device_total);
  } else if (is("registers")) {
    mix_registers<<<1, 1>>>(device_total);
  } else if (is("gather")) {
    gather_waves<<<1, 256>>>(device_total);
  } else if (is("grid")) {
    start_spinning(dim3(2, 3, 2));
  } else if (is("interrupt")) {
    start_spinning(2);
    kill(getppid(), SIGINT); // As Ctrl-C in the debugger's terminal does.
  } else if (is("spin-and-work")) {
    work_while_spinning(1);
    flags[1] = 1;
  } else if (is("spin-on")) {
    work_while_spinning(8);
    puts("only the spinning waves are left");
  } else if (is("attach")) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // Under Yama, only an ancestor may attach otherwise.
    start_spinning(1);
    printf("attach %d\n", getpid());
    fflush(stdout);
  } else if (is("module")) {
    use_module();
  } else if (is("segv")) {
    load_from_null<<<1, 1>>>();
  } else if (is("bus")) {
    load_from_nowhere<<<1, 1>>>(device_total);
  } else if (is("ill")) {
    run_illegal_instruction<<<1, 1>>>();
  } else if (is("fpe")) {
    divide_by_zero<<<1, 1>>>();
  } else if (is("abrt")) {
    give_up<<<1, 1>>>();
  } else if (is("trap")) {
    call_debugger<<<1, 1>>>(device_total);
  }
}

static void job_done() {}

static void run_job(const char *job) {
  int totals[2] = {};
  must(hipMalloc(&device_total, 1024));
  must(hipMemcpy(device_total, totals, sizeof totals, hipMemcpyHostToDevice));
  launch(job);
  must(hipDeviceSynchronize());
  must(hipMemcpy(totals, device_total, sizeof totals, hipMemcpyDeviceToHost));
  printf("the total is %d\n", totals[0] + totals[1]);
  job_done();
}

int main(int, char **argv) {
  for (char **word = argv + 1; *word; ++word) {
    if (!strcmp(*word, "exec")) {
      *word = argv[0];
      execv(argv[0], word);
    } else if (!strcmp(*word, "fork")) {
      if (fork()) // The child goes first.
        wait(nullptr);
    } else if (!strcmp(*word, "second-gpu")) {
      must(hipSetDevice(1));
    } else {
      run_job(*word);
    }
  }
  return 0;
}
