#include "isa/float_mode.h"

#include <cfenv>

#include "isa/float_math.h"

namespace isa {
namespace {

constexpr u32 arithmetic_exceptions = 0x7f;
constexpr u32 keeps_input_denormals = 1;
constexpr u32 keeps_output_denormals = 2;
constexpr u32 field_mask = 3;

// f32 has one field for rounding and one for denormals, and f16 and f64 share the next two.
unsigned field_shift(Type type) { return type == type_of<f32> ? 0 : 2; }

u32 denormal_mode(u32 mode, Type type) {
  return mode >> (mode::denormal_shift + field_shift(type)) & field_mask;
}

int host_rounding(u32 mode, Type type) {
  constexpr std::array<int, 4> directions = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  return directions[mode >> (mode::round_shift + field_shift(type)) & field_mask];
}

u32 host_exceptions(const LaneOperation& operation) {
  const auto found = [flags = std::fetestexcept(FE_ALL_EXCEPT)](int flag, u32 exception) {
    return (flags & flag) != 0 ? exception : 0;
  };
  if (operation.has(trait::silent)) return 0;
  if (operation.has(trait::integer_exceptions)) {
    return found(FE_DIVBYZERO, trapsts::integer_divide_by_zero);
  }
  return found(FE_INVALID, trapsts::invalid) | found(FE_DIVBYZERO, trapsts::divide_by_zero) |
         found(FE_OVERFLOW, trapsts::overflow) | found(FE_UNDERFLOW, trapsts::underflow) |
         found(FE_INEXACT, trapsts::inexact);
}

template <class T, class Function>
void transform_as(const VectorRegister* from, Results& to, Function function) {
  for (unsigned lane = 0; lane < max_lanes; ++lane) {
    put_lane(to, lane, function(get_lane<T>(from, lane)));
  }
}

template <class Function>
void transform(Type type, const VectorRegister* from, Results& to, Function function) {
  if (type == type_of<f16>) transform_as<f16>(from, to, function);
  if (type == type_of<f32>) transform_as<f32>(from, to, function);
  if (type == type_of<f64>) transform_as<f64>(from, to, function);
}

// Gives the inactive lanes an active lane's value, so that they raise no exception of their own.
void fill_inactive_lanes(Type type, const VectorRegister* from, LaneMask lanes, Results& to) {
  for (unsigned word = 0; word < (type.bits == 64 ? 2 : 1); ++word) {
    broadcast(from[word][*EachLane(lanes)], to.value[word]);
    copy_lanes(from[word].data(), lanes, to.value[word].data());
  }
}

// Returns the exceptions that the input raises.
u32 prepare_input(u32 mode, const LaneOperation& operation, Type type, const VectorRegister*& input,
                  Results& copy) {
  if (!type.is_float() || operation.has(trait::reads_denormals)) return 0;
  const bool flush =
      operation.has(trait::flushes) || (denormal_mode(mode, type) & keeps_input_denormals) == 0;
  const bool quiet = operation.has(trait::selects) && (mode & mode::ieee) == 0;
  u32 exceptions = 0;
  transform(type, input, copy, [&](auto value) {
    if (quiet) value = quieted(value);
    if (flush) value = flushed(value);
    if (is_signalling(value)) exceptions |= trapsts::invalid;
    if (is_denormal(value)) exceptions |= trapsts::input_denormal;
    return value;
  });
  input = copy.value.data();
  return exceptions;
}

void finish_result(const Context& context, const LaneOperation& operation,
                   OutputModifiers modifiers, Results& results) {
  const u32 mode = context.wave.mode;
  const Type type = operation.result;
  const bool mode_flushes = (denormal_mode(mode, type) & keeps_output_denormals) == 0;
  const bool flush = mode_flushes || operation.has(trait::flushes);
  // The chips ignore the factor in IEEE mode, and when denormals are kept.
  const bool scale = modifiers.factor != 1 && mode_flushes && (mode & mode::ieee) == 0;
  const bool nan_to_zero =
      (mode & mode::dx10_clamp) != 0 || !context.chip.has(feature::ieee_and_clamp_modes);
  transform(type, results.value.data(), results, [&]<class T>(T value) {
    if (scale) value = static_cast<T>(value * modifiers.factor);
    if (flush) value = flushed(value);
    if (!modifiers.clamp) return value;
    if (is_nan(value)) return nan_to_zero ? T{0} : value;
    return minimum(maximum(value, T{0}), T{1});
  });
}

}  // namespace

UsualMode::UsualMode(const LaneOperation& operation, OutputModifiers modifiers) {
  const auto add = [this](Type type) {
    if (!type.is_float()) return;
    usual_ |= field_mask << (mode::denormal_shift + field_shift(type));
    relevant_ |= usual_ | field_mask << (mode::round_shift + field_shift(type)) |
                 arithmetic_exceptions << mode::exceptions_shift;
  };
  for (const Type type : operation.inputs) add(type);
  add(operation.result);
  if (operation.result == type_of<f16>) relevant_ |= mode::fp16_overflow;
  if (operation.has(trait::selects)) {
    usual_ |= mode::ieee;
    relevant_ |= mode::ieee;
  }
  if (operation.has(trait::flushes) || modifiers != OutputModifiers{}) usual_ = ~relevant_;
}

void compute_in_mode(Context& context, const LaneOperation& operation, OutputModifiers modifiers,
                     Inputs inputs, LaneMask lanes, Results& results) {
  const u32 mode = context.wave.mode;
  if (operation.result == type_of<f16> && (mode & mode::fp16_overflow) != 0) {
    throw Unsupported("MODE.FP16_OVFL is set");
  }
  // DX10_CLAMP silences every arithmetic exception (amd-dbgapi.h, known limitation 7).
  const bool silent = lanes == 0 || (mode & mode::dx10_clamp) != 0;
  const u32 enabled = silent ? 0 : mode >> mode::exceptions_shift & arithmetic_exceptions;

  u32 exceptions = 0;
  std::array<Results, max_inputs> copies;
  for (unsigned i = 0; i < operation.input_count; ++i) {
    if (enabled != 0) {
      fill_inactive_lanes(operation.inputs[i], inputs[i], lanes, copies[i]);
      inputs[i] = copies[i].value.data();
    }
    exceptions |= prepare_input(mode, operation, operation.inputs[i], inputs[i], copies[i]);
  }

  const int rounding =
      operation.result.is_float() ? host_rounding(mode, operation.result) : FE_TONEAREST;
  if (rounding != FE_TONEAREST) std::fesetround(rounding);
  if (enabled != 0) std::feclearexcept(FE_ALL_EXCEPT);
  operation.compute(inputs, results);
  if (enabled != 0) {
    exceptions |= host_exceptions(operation);
    context.wave.trapsts |= exceptions;
    context.raised |= exceptions & enabled;
  }
  finish_result(context, operation, modifiers, results);
  if (rounding != FE_TONEAREST) std::fesetround(FE_TONEAREST);
}

}  // namespace isa
