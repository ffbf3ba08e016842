#include "isa/atomics.h"

#include "isa/float_math.h"
#include "isa/statement.h"

namespace isa {
namespace {

template <class Function>
u64 on_floats(u64 a, u64 b, Type type, Function function) {
  if (type.bits == 64) return to_bits(function(from_bits<f64>(a), from_bits<f64>(b)));
  return to_bits(function(from_bits<f32>(a), from_bits<f32>(b)));
}

u64 add(const AtomicValues& v) {
  if (!v.type.is_float()) return v.old + v.data;
  return on_floats(v.old, v.data, v.type, [](auto a, auto b) { return a + b; });
}

u64 add_f16_pairs(const AtomicValues& v) {
  const auto sum = [&v](unsigned shift) {
    return u64{to_bits<f16>(from_bits<f16>(v.old >> shift) + from_bits<f16>(v.data >> shift))};
  };
  return sum(0) | sum(16) << 16;
}

u64 choose(const AtomicValues& v, bool greatest) {
  if (v.type.is_float()) {
    return on_floats(v.old, v.data, v.type,
                     [=](auto a, auto b) { return extreme(a, b, greatest); });
  }
  const bool old_is_less = v.type.is_signed()
                               ? sign_extend(v.old, v.type.bits) < sign_extend(v.data, v.type.bits)
                               : v.old < v.data;
  return old_is_less == greatest ? v.data : v.old;
}

u64 swap_if_equal(const AtomicValues& v) {
  if (!v.type.is_float()) return v.old == v.second ? v.data : v.old;
  const bool equal = v.type.bits == 64 ? from_bits<f64>(v.old) == from_bits<f64>(v.second)
                                       : from_bits<f32>(v.old) == from_bits<f32>(v.second);
  return equal ? v.data : v.old;
}

constexpr Atomic atomics[] = {
    {"swap", [](const AtomicValues& v) { return v.data; }},
    {"cmpswap", swap_if_equal, true},
    {"add", add},
    {"add_flushing",
     [](const AtomicValues& v) {
       return on_floats(v.old, v.data, v.type,
                        [](auto a, auto b) { return flushed(flushed(a) + flushed(b)); });
     }},
    {"pk_add", add_f16_pairs},
    {"sub", [](const AtomicValues& v) { return v.old - v.data; }},
    {"rsub", [](const AtomicValues& v) { return v.data - v.old; }},
    {"csub", [](const AtomicValues& v) { return v.old < v.data ? 0 : v.old - v.data; }},
    {"cond_sub", [](const AtomicValues& v) { return v.old < v.data ? v.old : v.old - v.data; }},
    {"inc", [](const AtomicValues& v) { return v.old >= v.data ? 0 : v.old + 1; }},
    {"dec",
     [](const AtomicValues& v) { return v.old == 0 || v.old > v.data ? v.data : v.old - 1; }},
    {"min", [](const AtomicValues& v) { return choose(v, false); }},
    {"max", [](const AtomicValues& v) { return choose(v, true); }},
    {"and", [](const AtomicValues& v) { return v.old & v.data; }},
    {"or", [](const AtomicValues& v) { return v.old | v.data; }},
    {"xor", [](const AtomicValues& v) { return v.old ^ v.data; }},
    {"mskor", [](const AtomicValues& v) { return (v.old & ~v.second) | v.data; }, true},
};

constexpr Synonym atomic_synonyms[] = {
    {"wrxchg", "swap"},    {"storexchg", "swap"}, {"cmpst", "cmpswap"}, {"cmpstore", "cmpswap"},
    {"sub_clamp", "csub"}, {"min_num", "min"},    {"max_num", "max"},
};

}  // namespace

const Atomic* find_atomic(std::string_view name) {
  replace_synonym(name, atomic_synonyms);
  return find_named(atomics, name);
}

}  // namespace isa
