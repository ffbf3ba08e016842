// Scalar arithmetic, logic and comparison.
#include <utility>

#include "isa/instruction.h"

namespace isa {
namespace {

// An operation's inputs, widened to 64 bits as the mnemonic's type says.
struct Values {
  u64 a;
  u64 b;
  u64 old;  // What the destination holds.
  Type type;
  bool scc;

  [[nodiscard]] u64 widen(u64 value) const {
    return type.is_signed() ? sign_extend(value, type.bits) : value & low_bits(type.bits);
  }
  [[nodiscard]] unsigned position(u64 value) const { return value & (type.bits - 1U); }
  [[nodiscard]] u64 carry() const { return scc ? 1 : 0; }

  [[nodiscard]] u64 shifted_right() const {
    return type.is_signed() ? static_cast<i64>(a) >> position(b) : a >> position(b);
  }

  // SCC says whether an exact result does not fit: a carry, a borrow or an overflow.
  u64 checked(u64 exact) {
    scc = widen(exact) != exact;
    return exact;
  }

  u64 first_if(bool first) {
    scc = first;
    return first ? a : b;
  }

  // SCC says whether the result has any bit set.
  u64 tested(u64 result) {
    scc = (result & low_bits(type.bits)) != 0;
    return result;
  }
};

u64 magnitude(u64 value) { return static_cast<i64>(value) < 0 ? -value : value; }

u64 extract_field(Values& v) {
  const unsigned width = v.b >> 16 & 127;
  const u64 field = v.shifted_right() & low_bits(width);
  return v.tested(v.type.is_signed() && width < 64 ? sign_extend(field, width) : field);
}

u64 whole_quads(Values& v) {
  return v.tested(((v.a | v.a >> 1 | v.a >> 2 | v.a >> 3) & 0x1111111111111111) * 15);
}

u64 pack(u64 low, u64 high) { return (low & 0xffff) | high << 16; }

struct Operation {
  std::string_view name;  // Without "s_" and the type.
  u64 (*compute)(Values&);
};

constexpr Operation operations[] = {
    {"mov", [](Values& v) { return v.a; }},
    {"cmov", [](Values& v) { return v.scc ? v.a : v.old; }},
    {"cselect", [](Values& v) { return v.scc ? v.a : v.b; }},
    {"sext_i32", [](Values& v) { return v.a; }},
    {"add", [](Values& v) { return v.checked(v.a + v.b); }},
    {"sub", [](Values& v) { return v.checked(v.a - v.b); }},
    {"add_nc", [](Values& v) { return v.a + v.b; }},
    {"sub_nc", [](Values& v) { return v.a - v.b; }},
    {"addc", [](Values& v) { return v.checked(v.a + v.b + v.carry()); }},
    {"subb", [](Values& v) { return v.checked(v.a - v.b - v.carry()); }},
    {"lshl1_add", [](Values& v) { return v.checked((v.a << 1) + v.b); }},
    {"lshl2_add", [](Values& v) { return v.checked((v.a << 2) + v.b); }},
    {"lshl3_add", [](Values& v) { return v.checked((v.a << 3) + v.b); }},
    {"lshl4_add", [](Values& v) { return v.checked((v.a << 4) + v.b); }},
    {"mul", [](Values& v) { return v.a * v.b; }},
    {"mul_hi", [](Values& v) { return v.a * v.b >> 32; }},
    {"min", [](Values& v) { return v.first_if(static_cast<i64>(v.a - v.b) < 0); }},
    {"max", [](Values& v) { return v.first_if(static_cast<i64>(v.a - v.b) > 0); }},
    {"abs", [](Values& v) { return v.tested(magnitude(v.a)); }},
    {"absdiff", [](Values& v) { return v.tested(magnitude(v.widen(v.a - v.b))); }},
    {"not", [](Values& v) { return v.tested(~v.a); }},
    {"and", [](Values& v) { return v.tested(v.a & v.b); }},
    {"or", [](Values& v) { return v.tested(v.a | v.b); }},
    {"xor", [](Values& v) { return v.tested(v.a ^ v.b); }},
    {"nand", [](Values& v) { return v.tested(~(v.a & v.b)); }},
    {"nor", [](Values& v) { return v.tested(~(v.a | v.b)); }},
    {"xnor", [](Values& v) { return v.tested(~(v.a ^ v.b)); }},
    {"andn1", [](Values& v) { return v.tested(~v.a & v.b); }},
    {"andn2", [](Values& v) { return v.tested(v.a & ~v.b); }},
    {"orn1", [](Values& v) { return v.tested(~v.a | v.b); }},
    {"orn2", [](Values& v) { return v.tested(v.a | ~v.b); }},
    {"lshl", [](Values& v) { return v.tested(v.a << v.position(v.b)); }},
    {"lshr", [](Values& v) { return v.tested(v.shifted_right()); }},
    {"ashr", [](Values& v) { return v.tested(v.shifted_right()); }},
    {"bfe", extract_field},
    {"bfm", [](Values& v) { return low_bits(v.position(v.a)) << v.position(v.b); }},
    {"brev", [](Values& v) { return reverse_bits(v.a, v.type.bits); }},
    {"bitset0", [](Values& v) { return v.old & ~(u64{1} << v.position(v.a)); }},
    {"bitset1", [](Values& v) { return v.old | u64{1} << v.position(v.a); }},
    {"bcnt0_i32", [](Values& v) { return v.tested(v.type.bits - std::popcount(v.a)); }},
    {"bcnt1_i32", [](Values& v) { return v.tested(std::popcount(v.a)); }},
    {"ff0_i32", [](Values& v) -> u64 { return lowest_one(v.widen(~v.a)); }},
    {"ff1_i32", [](Values& v) -> u64 { return lowest_one(v.a); }},
    {"flbit", [](Values& v) -> u64 { return highest_unlike_sign(static_cast<i64>(v.a), 32); }},
    {"flbit_i32",
     [](Values& v) -> u64 {
       return v.type.is_signed() ? highest_unlike_sign(static_cast<i64>(v.a), v.type.bits)
                                 : highest_one(v.a, v.type.bits);
     }},
    {"wqm", whole_quads},
};

constexpr Synonym scalar_synonyms[] = {
    // gfx11
    {"and_not0", "andn1"},
    {"and_not1", "andn2"},
    {"or_not0", "orn1"},
    {"or_not1", "orn2"},
    {"ctz_i32", "ff1_i32"},
    {"clz_i32", "flbit_i32"},
    {"cls", "flbit"},
    {"cls_i32", "flbit_i32"},
    // gfx12
    {"add_co", "add"},
    {"sub_co", "sub"},
    {"add_co_ci", "addc"},
    {"sub_co_ci", "subb"},
    {"addk_co", "addk"},
};

// Their type names the halves, but their sources have 32 bits.
constexpr Operation packings[] = {
    {"pack_ll_b32", [](Values& v) { return pack(v.a, v.b); }},
    {"pack_lh_b32", [](Values& v) { return pack(v.a, v.b >> 16); }},
    {"pack_hl_b32", [](Values& v) { return pack(v.a >> 16, v.b); }},
    {"pack_hh_b32", [](Values& v) { return pack(v.a >> 16, v.b >> 16); }},
};

// Their constant is the low 16 bits of the instruction.
constexpr std::string_view with_immediate[] = {"movk", "cmovk", "addk", "mulk"};

struct ScalarInstruction {
  Type type;
  Operand destination;
  Operand a;
  Operand b;

  [[nodiscard, gnu::always_inline]] Values read(const Context& context) const {
    Values values{0, 0, context.read(destination), type, context.wave.scc()};
    values.a = values.widen(context.read(a));
    values.b = values.widen(context.read(b));
    return values;
  }

  [[gnu::always_inline]] u64 result(Context& context, u64 (*compute)(Values&)) const {
    Values values = read(context);
    const u64 value = compute(values);
    context.wave.set_scc(values.scc);
    return value;
  }
};

// Each operation gets an action of its own, in which it is inlined.
template <const auto& table, std::size_t... index>
Action arithmetic_action(const Operation* operation, const ScalarInstruction& instruction,
                         std::index_sequence<index...> /*unused*/) {
  constexpr std::array makers{+[](const ScalarInstruction& given) -> Action {
    return [given](Context& context) {
      context.write(given.destination, given.result(context, table[index].compute));
    };
  }...};
  return makers[operation - table](instruction);
}

Operand take_constant(Statement& statement, Type type) {
  const u16 immediate = statement.take_immediate();
  return Operand::constant(type.is_signed() ? sign_extend(immediate, 16) : immediate);
}

Action translate_comparison(Statement& statement, std::string_view name, Type type) {
  const bool immediate = remove_prefix(name, "cmpk_");
  const bool ordering = immediate || remove_prefix(name, "cmp_");
  if (!ordering && !remove_prefix(name, "bitcmp")) return {};

  ScalarInstruction sources;
  sources.type = type;
  sources.a = statement.take_operand(type);
  sources.b = immediate ? take_constant(statement, type) : statement.take_operand(type);
  if (!ordering) {
    return [sources, wanted = name == "1"](Context& context) {
      const Values v = sources.read(context);
      context.wave.set_scc(bit(v.a, v.position(v.b)) == wanted);
    };
  }
  return [sources, condition = condition_named(name)](Context& context) {
    // Widened, all compare as signed: numbers of 64 bits are only tested for equality.
    const Values v = sources.read(context);
    context.wave.set_scc((order_of(static_cast<i64>(v.a), static_cast<i64>(v.b)) & condition) != 0);
  };
}

// Logic between a source and exec, whose result goes to exec.
Action translate_exec_logic(Statement& statement, std::string_view name, Type type) {
  const bool saves = remove_suffix(name, "_saveexec");
  if (!saves && !remove_suffix(name, "_wrexec")) return {};
  replace_synonym(name, scalar_synonyms);
  const Operation* operation = find_named(operations, name);
  if (operation == nullptr) return {};

  const Operand copy = statement.take_operand();
  const Operand exec = Operand::scalar(sgpr::exec, type.bits / 32);
  const ScalarInstruction logic{type, exec, statement.take_operand(type), exec};
  return [logic, copy, saves, operation](Context& context) {
    const u64 before = context.read(logic.destination);
    const u64 after = logic.result(context, operation->compute);
    context.write(copy, saves ? before : after);
    context.write(logic.destination, after);
  };
}

// A move whose source or destination is m0 registers further on.
Action translate_relative_move(Statement& statement, std::string_view name) {
  if (name != "movrels" && name != "movreld") return {};
  const Operand to = statement.take_operand();
  const Operand from = statement.take_operand(to.count == 1 ? type_of<u32> : type_of<u64>);
  return [to, from, reads = name == "movrels"](Context& context) {
    const Operand& base = reads ? from : to;
    const u32 index = context.wave.sgprs[sgpr::m0];
    // Out of range, a source is s0 and a destination is not written.
    const bool in_range = u64{index} + base.number + base.count <= sgpr::vcc;
    if (reads) {
      context.write(to, context.read(in_range ? from.part(index, from.count)
                                              : Operand::scalar(0, from.count)));
    } else if (in_range) {
      context.write(to.part(index, to.count), context.read(from));
    }
  };
}

Action translate_arithmetic(Statement& statement, std::string_view name, Type type) {
  replace_synonym(name, scalar_synonyms);
  bool immediate = false;
  for (const std::string_view known : with_immediate) immediate = immediate || name == known;
  if (immediate) name.remove_suffix(1);

  const Operation* packing = find_named(packings, name);
  const Operation* operation = packing != nullptr ? packing : find_named(operations, name);
  if (operation == nullptr) return {};
  if (packing != nullptr) type = type_of<u32>;

  ScalarInstruction instruction{type, statement.take_operand(), {}, {}};
  if (immediate) {
    instruction.a = take_constant(statement, type);
    instruction.b = instruction.destination;
  } else {
    instruction.a = statement.take_operand(type);
    if (statement.operands_left() != 0) instruction.b = statement.take_operand(type);
  }
  if (packing != nullptr) {
    return arithmetic_action<packings>(packing, instruction,
                                       std::make_index_sequence<std::size(packings)>{});
  }
  return arithmetic_action<operations>(operation, instruction,
                                       std::make_index_sequence<std::size(operations)>{});
}

}  // namespace

Action translate_scalar_alu(Statement& statement) {
  std::string_view name = statement.mnemonic();
  const Type type = remove_suffix(name, "_i8") ? type_of<i8> : remove_type(name);
  if (!remove_prefix(name, "s_") || type == Type{} || type.is_float()) return {};
  if (Action action = translate_arithmetic(statement, name, type)) return action;
  if (Action action = translate_comparison(statement, name, type)) return action;
  if (Action action = translate_exec_logic(statement, name, type)) return action;
  return translate_relative_move(statement, name);
}

}  // namespace isa
