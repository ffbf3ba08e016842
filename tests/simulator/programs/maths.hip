// The GPU's maths library against the host's, to the errors that OpenCL allows.
#include <hip/hip_fp16.h>

#include <cmath>
#include <limits>

#include "check.h"

constexpr int count = 512;

// Special values, then numbers of every size, then ordinary ones.
template <class T>
T argument(int i, int which) {
  using Limits = std::numeric_limits<T>;
  const T special[] = {0,
                       -T{0},
                       1,
                       -2,
                       Limits::infinity(),
                       Limits::quiet_NaN(),
                       Limits::max(),
                       Limits::denorm_min()};
  if (i < 64) return special[which == 0 ? i % 8 : i / 8];
  const std::uint64_t bits = scramble(i * 2 + which);
  const T fraction = static_cast<std::int64_t>(bits) * 0x1p-63;
  const int range = i < count / 2 ? Limits::max_exponent : 6;
  return std::ldexp(fraction, static_cast<int>(bits % (2 * range)) - range);
}

template <class T>
bool is_near(T found, long double exact, double ulps) {
  const T rounded = exact;
  if (found == rounded) return ulps > 0 || std::signbit(found) == std::signbit(rounded);
  if (std::isnan(rounded)) return std::isnan(found);
  const long double ulp = std::fabs(rounded) - std::nextafter(std::fabs(rounded), T{0});
  return std::fabs(found - exact) <= ulps * std::fmax(ulp, std::numeric_limits<T>::denorm_min());
}

template <class T, class Gpu, class Host>
void compare(const char* name, double ulps, Gpu gpu, Host host) {
  static T* const values = shared<T>(3 * count);
  T *x = values, *y = x + count, *found = y + count;
  for (int i = 0; i < count; ++i) x[i] = argument<T>(i, 0), y[i] = argument<T>(i, 1);
  on_gpu(count / 128, 128, [=] __device__(int i) { found[i] = gpu(x[i], y[i]); });
  for (int i = 0; i < count; ++i) {
    const long double exact = host(x[i], y[i]);
    expect(is_near(found[i], exact, ulps), "%s in %zu bytes at x = %a, y = %a is %a, not %La", name,
           sizeof(T), x[i], y[i], found[i], exact);
  }
}

#define COMPARE_AS(T, Exact, ulps, expression)                           \
  compare<T>(                                                            \
      #expression, ulps, [] __device__(T x, T y) { return expression; }, \
      [](Exact x, Exact y) { return expression; })
#define NEAR(ulps, expression) COMPARE_AS(T, long double, ulps, expression)
#define SAME(expression) COMPARE_AS(T, T, 0, expression)

template <class T>
void compare_library() {
  SAME(x / y);
  SAME(std::fma(x, y, x));
  SAME(std::fmod(x, y));
  SAME(std::rint(x));
  SAME(std::round(x) + 0);  // The code that clang 17 emits for round loses the sign of zero.
  SAME(std::floor(x));
  SAME(std::ldexp(x, -70));
  SAME(std::logb(x));
  SAME(std::nextafter(x, y));
  NEAR(1, std::sqrt(x));
  NEAR(2, std::cbrt(x));
  NEAR(4, std::hypot(x, y));
  NEAR(3, std::exp(x));
  NEAR(3, std::expm1(x));
  NEAR(3, std::log(x));
  NEAR(3, std::log1p(x));
  NEAR(16, std::pow(x, y));
  NEAR(4, std::sin(x));
  NEAR(4, std::cos(x));
  NEAR(5, std::tan(x));
  NEAR(4, std::asin(x));
  NEAR(6, std::atan2(x, y));
  NEAR(5, std::tanh(x));
  NEAR(4, std::acosh(x));
  NEAR(16, std::erfc(x));
}

// Every positive half that is finite.
template <class Gpu>
void compare_half(const char* name, Gpu gpu, double (*host)(double)) {
  constexpr int halves = 0x7c00;
  static float* const values = shared<float>(2 * halves);
  float *x = values, *found = x + halves;
  on_gpu(halves / 256, 256, [=] __device__(int i) {
    const __half half = __ushort_as_half(i);
    x[i] = __half2float(half);
    found[i] = __half2float(gpu(half));
  });
  for (int i = 0; i < halves; ++i) {
    const double exact = host(x[i]);
    const bool overflows = std::fabs(exact) > 65504 && std::isinf(found[i]);
    expect(overflows || std::fabs(found[i] - exact) <= std::fabs(exact) * 0x1p-9 + 0x1p-23,
           "%s(%a) is %a, not %a", name, x[i], found[i], exact);
  }
}

#define NEAR_HALF(function, expression)                           \
  compare_half(                                                   \
      #function, [] __device__(__half x) { return function(x); }, \
      [](double x) { return expression; })

int main() {
  compare_library<float>();
  compare_library<double>();
  NEAR_HALF(hsqrt, std::sqrt(x));
  NEAR_HALF(hrsqrt, 1 / std::sqrt(x));
  NEAR_HALF(hrcp, 1 / x);
  NEAR_HALF(hexp, std::exp(x));
  NEAR_HALF(hlog2, std::log2(x));
  NEAR_HALF(hsin, std::sin(x));
  NEAR_HALF(hceil, std::ceil(x));
  return verdict();
}
