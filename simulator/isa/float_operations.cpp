// Vector operations on floating-point numbers.
//
// Where a chip only approximates, as in v_rcp, v_exp and v_sin, the result here is at least as
// exact, and may differ from the chip's in the last place.
#include <cmath>
#include <numbers>

#include "isa/float_math.h"
#include "isa/lane_operation.h"

namespace isa {
namespace {

// The host's library has no f16. In f64, an f16 result is rounded as if only once.
template <class T>
using Host = std::conditional_t<std::is_same_v<T, f16>, f64, T>;

template <class T>
Host<T> host(T value) {
  return value;
}

// The f32 approximations do not have denormals.
template <class T>
constexpr Traits approximate = std::is_same_v<T, f32> ? trait::flushes : 0;

constexpr Traits selecting = trait::selects | trait::silent;

template <class T>
T median(T a, T b, T c) {
  if (is_nan(a) || is_nan(b) || is_nan(c)) return minimum(minimum(a, b), c);
  return maximum(minimum(a, b), minimum(maximum(a, b), c));
}

// IEEE 754's minimum and maximum, where any NaN wins over a number.
template <class T>
T strictly_least(T a, T b) {
  return is_nan(a) || is_nan(b) ? quieted(is_nan(a) ? a : b) : minimum(a, b);
}

template <class T>
T strictly_greatest(T a, T b) {
  return is_nan(a) || is_nan(b) ? quieted(is_nan(a) ? a : b) : maximum(a, b);
}

template <class T>
T fraction(T value) {
  const T below_one = from_bits<T>(to_bits(T{1}) - 1);
  const auto part = static_cast<T>(host(value) - std::floor(host(value)));
  return part > below_one ? below_one : part;
}

template <class T>
T mantissa(T value) {
  int exponent = 0;
  return static_cast<T>(std::frexp(host(value), &exponent));
}

template <class T>
i32 exponent(T value) {
  return is_finite(value) && !is_zero(value) ? std::ilogb(host(value)) + 1 : 0;
}

// The number of the bit that stands for a value's class in the mask of v_cmp_class.
template <class T>
unsigned class_of(T value) {
  if (is_nan(value)) return is_signalling(value) ? 0 : 1;
  const unsigned size = is_zero(value) ? 0 : (is_denormal(value) ? 1 : (is_finite(value) ? 2 : 3));
  return is_negative(value) ? 5 - size : 6 + size;
}

// v_sin and v_cos take their angle in revolutions.
f64 radians(f64 turns) { return std::remainder(turns, 1.0) * 2 * std::numbers::pi; }

// In Direct3D 9, zero times anything is zero.
bool has_zero(f32 a, f32 b) { return is_zero(a) || is_zero(b); }

template <class T>
constexpr NamedOperation common[] = {
    comparison<T>,
    {"add", [](T a, T b) { return T(a + b); }},
    {"sub", [](T a, T b) { return T(a - b); }},
    {"mul", [](T a, T b) { return T(a * b); }},
    {"fma", [](T a, T b, T c) { return T(std::fma(host(a), host(b), host(c))); }},
    {"min", [](T a, T b) { return minimum(a, b); }, selecting},
    {"max", [](T a, T b) { return maximum(a, b); }, selecting},
    {"minimum", [](T a, T b) { return strictly_least(a, b); }, trait::silent},
    {"maximum", [](T a, T b) { return strictly_greatest(a, b); }, trait::silent},
    {"trunc", [](T a) { return T(std::trunc(host(a))); }, trait::silent},
    {"floor", [](T a) { return T(std::floor(host(a))); }, trait::silent},
    {"ceil", [](T a) { return T(std::ceil(host(a))); }, trait::silent},
    {"rndne", [](T a) { return T(__builtin_roundeven(a)); }, trait::silent},
    {"fract", [](T a) { return fraction(a); }},
    {"frexp_mant", [](T a) { return mantissa(a); }, trait::silent},
    {"rcp", [](T a) { return T(1 / host(a)); }, approximate<T>},
    {"sqrt", [](T a) { return T(std::sqrt(host(a))); }, approximate<T>},
    {"rsq", [](T a) { return T(1 / std::sqrt(f64{a})); }, approximate<T>},
    {"div_fixup", [](T quotient, T b, T a) { return fix_quotient(quotient, b, a); }},
    {"class", [](T a, u32 classes) { return bit(classes, class_of(a)); },
     trait::reads_denormals | trait::silent},
};

template <class T>
constexpr NamedOperation up_to_32[] = {
    {"mad", [](T a, T b, T c) { return T(flushed<T>(a * b) + c); }, trait::flushes},
    {"min3", [](T a, T b, T c) { return minimum(minimum(a, b), c); }, selecting},
    {"max3", [](T a, T b, T c) { return maximum(maximum(a, b), c); }, selecting},
    {"minmax", [](T a, T b, T c) { return maximum(minimum(a, b), c); }, selecting},
    {"maxmin", [](T a, T b, T c) { return minimum(maximum(a, b), c); }, selecting},
    {"minimum3", [](T a, T b, T c) { return strictly_least(strictly_least(a, b), c); },
     trait::silent},
    {"maximum3", [](T a, T b, T c) { return strictly_greatest(strictly_greatest(a, b), c); },
     trait::silent},
    {"minimummaximum", [](T a, T b, T c) { return strictly_greatest(strictly_least(a, b), c); },
     trait::silent},
    {"maximumminimum", [](T a, T b, T c) { return strictly_least(strictly_greatest(a, b), c); },
     trait::silent},
    {"med3", [](T a, T b, T c) { return median(a, b, c); }, selecting},
    {"exp", [](T a) { return T(std::exp2(f64{a})); }, approximate<T>},
    {"log", [](T a) { return T(std::log2(f64{a})); }, approximate<T>},
    {"sin", [](T a) { return T(std::sin(radians(a))); }},
    {"cos", [](T a) { return T(std::cos(radians(a))); }},
};

template <class T>
constexpr NamedOperation from_32[] = {
    {"ldexp", [](T a, i32 power) { return std::ldexp(a, power); }},
    {"frexp_exp_i32", [](T a) { return exponent(a); }, trait::silent},
    {"div_scale",
     [](T value, T b, T a) {
       Flagged<T> scaled{};
       scaled.value = scale_for_division(value, b, a, scaled.flag);
       return scaled;
     },
     trait::silent},
    {"div_fmas",
     [](T a, T b, T c, bool scaled) {
       return scaled ? fma_and_scale_back(a, b, c) : std::fma(a, b, c);
     },
     trait::reads_vcc | trait::reads_denormals},
};

constexpr NamedOperation only_f16[] = {
    {"ldexp", [](f16 a, i16 power) { return static_cast<f16>(std::ldexp(f64{a}, power)); }},
    {"frexp_exp_i16", [](f16 a) { return static_cast<i16>(exponent(a)); }, trait::silent},
    {"pack_b32", [](f16 low, f16 high) { return to_bits(low) | u32{to_bits(high)} << 16; }},
    {"dot2_f32",
     [](f16 a, f16 b, f16 c, f16 d, f32 sum) {
       return flushed(static_cast<f32>(f64{a} * f64{b} + f64{c} * f64{d} + flushed(sum)));
     }},
    {"fma_mix", [](f32 a, f32 b, f32 c) { return static_cast<f16>(std::fma(a, b, c)); }},
};

constexpr NamedOperation only_f32[] = {
    {"rcp_iflag", [](f32 a) { return 1 / a; }, trait::flushes | trait::integer_exceptions},
    {"mul_legacy", [](f32 a, f32 b) { return has_zero(a, b) ? 0 : a * b; }},
    {"fma_legacy", [](f32 a, f32 b, f32 c) { return has_zero(a, b) ? c + 0 : std::fma(a, b, c); }},
    {"mad_legacy", [](f32 a, f32 b, f32 c) { return (has_zero(a, b) ? 0 : flushed(a * b)) + c; },
     trait::flushes},
};

constexpr NamedOperation only_f64[] = {
    {"trig_preop", [](f64 angle, u32 piece) { return piece_of_two_over_pi(angle, piece); },
     trait::silent},
};

}  // namespace

const LaneOperation* find_float_operation(std::string_view name, Type type) {
  if (type == type_of<f16>) return find_operation(name, common<f16>, up_to_32<f16>, only_f16);
  if (type == type_of<f32>) {
    return find_operation(name, common<f32>, up_to_32<f32>, from_32<f32>, only_f32);
  }
  return type == type_of<f64> ? find_operation(name, common<f64>, from_32<f64>, only_f64) : nullptr;
}

}  // namespace isa
