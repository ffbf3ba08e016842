// What a vector instruction computes, written as a function of one lane's values.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "isa/lanes.h"

namespace isa {

constexpr unsigned max_inputs = 5;

// The lanes of a source. A value of 64 bits has its high halves in the next register.
using Inputs = std::array<const VectorRegister*, max_inputs>;

struct Results {
  std::array<VectorRegister, 2> value;
  VectorRegister flags;
};

// A u64 as two registers hold it, for an operation that is faster without joining them.
struct Halves {
  u32 low;
  u32 high;
};

// A result that comes with a bit for a lane mask, such as a carry.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

template <class T>
constexpr bool has_flag = std::is_same_v<T, bool>;
template <class T>
constexpr bool has_flag<Flagged<T>> = true;

// What is unusual about an operation.
using Traits = unsigned;
namespace trait {
constexpr Traits flushes = 1U << 0;             // Denormals are flushed, whatever MODE says.
constexpr Traits reads_denormals = 1U << 1;     // Inputs are never flushed.
constexpr Traits silent = 1U << 2;              // It signals no exception of its own.
constexpr Traits integer_exceptions = 1U << 3;  // It is a step of an integer division.
constexpr Traits selects = 1U << 4;             // Outside IEEE mode, no NaN is signalling.
constexpr Traits reads_vcc = 1U << 5;           // Its last input is vcc, which is not written out.
constexpr Traits reads_lane = 1U << 6;          // Its last input is the lane's number.
constexpr Traits reads_signs = 1U << 7;  // Its last input is neg_lo: which sources are signed.
}  // namespace trait

struct LaneOperation {
  void (*compute)(const Inputs&, Results&) = nullptr;  // For all lanes, active or not.
  std::array<Type, max_inputs> inputs{};
  unsigned input_count = 0;
  Type result;  // None for a comparison.
  bool has_flags = false;
  Traits traits = 0;

  [[nodiscard]] bool has(Traits trait) const { return (traits & trait) != 0; }
};

template <class T>
[[gnu::always_inline]] inline T get_lane(const VectorRegister* from, unsigned lane) {
  if constexpr (std::is_same_v<T, bool>) {
    return from[0][lane] != 0;
  } else if constexpr (std::is_same_v<T, Halves>) {
    return {from[0][lane], from[1][lane]};
  } else if constexpr (sizeof(T) == sizeof(u64)) {
    return from_bits<T>(join(from[0][lane], from[1][lane]));
  } else {
    return from_bits<T>(from[0][lane]);
  }
}

template <class T>
[[gnu::always_inline]] inline void put_lane(Results& to, unsigned lane, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    to.flags[lane] = value ? ~0U : 0;
  } else if constexpr (has_flag<T>) {
    put_lane(to, lane, value.value);
    put_lane(to, lane, value.flag);
  } else if constexpr (std::is_same_v<T, Halves>) {
    to.value[0][lane] = value.low;
    to.value[1][lane] = value.high;
  } else {
    to.value[0][lane] = static_cast<u32>(to_bits(value));
    if constexpr (sizeof(T) == sizeof(u64)) to.value[1][lane] = to_bits(value) >> 32;
  }
}

template <class T>
constexpr Type result_type = std::is_same_v<T, bool> ? Type{} : type_of<T>;
template <class T>
constexpr Type result_type<Flagged<T>> = type_of<T>;

template <class Function, class... Input, std::size_t... index>
[[gnu::always_inline]] inline void each_lane(Inputs inputs, Results& results,
                                             std::index_sequence<index...> /*unused*/) {
  for (unsigned lane = 0; lane < max_lanes; ++lane) {
    put_lane(results, lane, Function{}(get_lane<Input>(inputs[index], lane)...));
  }
}

template <class Function, class... Input>
ISA_VECTORISED void compute_lanes(const Inputs& inputs, Results& __restrict results) {
  each_lane<Function, Input...>(inputs, results, std::index_sequence_for<Input...>{});
}

// The signature of a lambda gives the types of an operation's operands.
template <class Function, class Result, class... Input>
constexpr LaneOperation operation_of(Result (Function::* /*unused*/)(Input...) const) {
  return {compute_lanes<Function, Input...>,
          {type_of<Input>...},
          sizeof...(Input),
          result_type<Result>,
          has_flag<Result>};
}

// A row of a table of operations.
struct NamedOperation {
  template <class Function>
  constexpr NamedOperation(std::string_view stem, Function /*unused*/, Traits traits = 0)
      : name(stem), operation(operation_of(&Function::operator())) {
    operation.traits = traits;
  }

  std::string_view name;  // Without "v_" and the last type.
  LaneOperation operation;
};

// Each finds an operation by its name and its mnemonic's last type, or returns null. With the
// modifier clamp, an integer operation is another one, which saturates.
const LaneOperation* find_integer_operation(std::string_view name, Type type);
const LaneOperation* find_saturating_operation(std::string_view name, Type type);
const LaneOperation* find_float_operation(std::string_view name, Type type);
const LaneOperation* find_conversion(std::string_view name, Type type);

// The last input of every comparison but "class" is its condition.
template <class T>
constexpr NamedOperation comparison = {
    "cmp", [](T a, T b, u32 condition) { return (order_of(a, b) & condition) != 0; },
    trait::silent};

// Looks in several tables.
template <class... Table>
const LaneOperation* find_operation(std::string_view name, const Table&... tables) {
  const NamedOperation* found = nullptr;
  ((found = find_named(tables, name)) || ...);
  return found != nullptr ? &found->operation : nullptr;
}

}  // namespace isa
