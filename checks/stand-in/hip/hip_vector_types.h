// float4, make_float4 and their kin.
#pragma once

#define GDBPROOF_OPERATOR(op) \
  template <class V, class T = typename V::Element> V &operator op##=(V &left, const V &right) { \
    for (unsigned at = 0; at < sizeof(V) / sizeof(T); ++at) \
      (&left.x)[at] op##= (&right.x)[at]; \
    return left; \
  } \
  template <class V> V &operator op##=(V &left, typename V::Element right) { \
    for (unsigned at = 0; at < sizeof(V) / sizeof right; ++at) \
      (&left.x)[at] op##= right; \
    return left; \
  } \
  template <class V, class Right, class = typename V::Element> V operator op(V left, const Right &right) { \
    return left op##= right; \
  }

namespace gdbproof::vectors {
template <class T> struct Two { using Element = T; T x, y; };
template <class T> struct Three { using Element = T; T x, y, z; };
template <class T> struct Four { using Element = T; T x, y, z, w; };
GDBPROOF_OPERATOR(+)
GDBPROOF_OPERATOR(-)
GDBPROOF_OPERATOR(*)
GDBPROOF_OPERATOR(/)
template <class V> V operator*(typename V::Element left, V right) { return right *= left; }
} // namespace gdbproof::vectors

#define GDBPROOF_VECTORS(name, T) \
  using name##2 = gdbproof::vectors::Two<T>; \
  using name##3 = gdbproof::vectors::Three<T>; \
  using name##4 = gdbproof::vectors::Four<T>; \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

GDBPROOF_VECTORS(char, char)
GDBPROOF_VECTORS(uchar, unsigned char)
GDBPROOF_VECTORS(short, short)
GDBPROOF_VECTORS(ushort, unsigned short)
GDBPROOF_VECTORS(int, int)
GDBPROOF_VECTORS(uint, unsigned)
GDBPROOF_VECTORS(long, long)
GDBPROOF_VECTORS(ulong, unsigned long)
GDBPROOF_VECTORS(float, float)
GDBPROOF_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
