// Optimised, these bring the runtime's own atomics and hostcalls into the kernel.
#include <hip/hip_runtime.h>

__global__ void allocating(void **memory) { *memory = malloc(4); }

__global__ void wide(unsigned long long *total) { printf("ticket %llu\n", atomicAdd(total, 1ull)); }

// AMD's clang describes frames like this: DW_CFA_def_cfa_expression, DW_OP_lit0, DW_OP_LLVM_user.
__global__ void extended() { asm volatile(".cfi_escape 0x0f, 0x03, 0x30, 0xe9, 0x02"); }
