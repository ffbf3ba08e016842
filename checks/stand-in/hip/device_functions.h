// What kernels call. Work-items take turns only at a barrier, so every operation is atomic.
#pragma once

#include <math.h>
#include <string.h>
#include <type_traits>

#define GDBPROOF_ATOMIC(name, result) \
  template <class T> T name(T *address, std::common_type_t<T> value) { \
    T old = *address; \
    *address = result; \
    return old; \
  }
GDBPROOF_ATOMIC(atomicAdd, old + value)
GDBPROOF_ATOMIC(atomicSub, old - value)
GDBPROOF_ATOMIC(atomicExch, value)
GDBPROOF_ATOMIC(atomicMin, value < old ? value : old)
GDBPROOF_ATOMIC(atomicMax, value > old ? value : old)
GDBPROOF_ATOMIC(atomicAnd, old & value)
GDBPROOF_ATOMIC(atomicOr, old | value)
GDBPROOF_ATOMIC(atomicXor, old ^ value)
GDBPROOF_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
GDBPROOF_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <class T> T atomicCAS(T *address, std::common_type_t<T> expected, std::common_type_t<T> value) {
  return *address == expected ? atomicExch(address, value) : *address;
}

inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

// Less specialised than std::min and std::max, so `using namespace std` leaves no doubt.
template <class A, class B> std::common_type_t<A, B> min(const A &a, const B &b) { return b < a ? b : a; }
template <class A, class B> std::common_type_t<A, B> max(const A &a, const B &b) { return a < b ? b : a; }

template <class T> T __ldg(const T *address) { return *address; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline int __mul24(int x, int y) { return x * y; }
inline unsigned __popc(unsigned x) { return __builtin_popcount(x); }
inline unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline unsigned __ffs(int x) { return __builtin_ffs(x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }

// glibc declares these names, and does not export them.
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __powf powf
