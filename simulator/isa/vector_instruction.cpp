#include "isa/vector_instruction.h"

#include <utility>

namespace isa {
namespace {

// Room for a source that cannot be read where it is.
using Staging = std::array<VectorRegister, 2>;

constexpr VectorRegister lane_numbers = [] {
  VectorRegister numbers{};
  for (unsigned lane = 0; lane < max_lanes; ++lane) numbers[lane] = lane;
  return numbers;
}();

ISA_VECTORISED void extract(Piece piece, bool sign_extend, VectorRegister& values) {
  const unsigned above = 32 - piece.bits - piece.shift;
  const unsigned rest = 32 - piece.bits;
  const u32 kept = sign_extend ? ~0U : ~0U >> rest;
  for (u32& value : values) value = (static_cast<i32>(value << above) >> rest) & kept;
}

ISA_VECTORISED void change_sign(const Operand& operand, u32 sign, VectorRegister& values) {
  const u32 kept = operand.absolute ? ~sign : ~0U;
  const u32 flipped = operand.negate ? sign : 0;
  for (u32& value : values) value = (value & kept) ^ flipped;
}

ISA_VECTORISED void widen_f16(VectorRegister& values) {
  for (u32& value : values) value = to_bits(f32{from_bits<f16>(value)});
}

ISA_VECTORISED void place(const Destination& destination, const VectorRegister& __restrict old,
                          VectorRegister& __restrict values) {
  const unsigned rest = 32 - destination.piece.bits;
  const unsigned above = rest - destination.piece.shift;
  const u32 inside = ~0U << rest >> above;
  const u32 from_value = destination.rest == Destination::Rest::sign ? ~0U : inside;
  const u32 from_old = destination.rest == Destination::Rest::kept ? ~inside : 0;
  for (unsigned lane = 0; lane < max_lanes; ++lane) {
    const u32 moved = static_cast<i32>(values[lane] << rest) >> above;
    values[lane] = (moved & from_value) | (old[lane] & from_old);
  }
}

ISA_VECTORISED void join_halves(VectorRegister& __restrict low,
                                const VectorRegister& __restrict high) {
  for (unsigned lane = 0; lane < max_lanes; ++lane) low[lane] |= high[lane] << 16;
}

unsigned words_in(Type type) { return type.bits == 64 ? 2 : 1; }

[[gnu::always_inline]] inline const VectorRegister* locate(Context& context, const Source& source,
                                                           Type type, Staging& staging) {
  if (source.operand.has_lanes()) return context.registers(source.operand);
  if (source.is_lane_number) return &lane_numbers;
  if (type.kind == Type::Kind::flag) {
    mask_to_flags(context.read_mask(source.operand), staging[0]);
  } else {
    const u64 value = context.read(source.operand);
    broadcast(static_cast<u32>(value), staging[0]);
    if (type.bits == 64) broadcast(value >> 32, staging[1]);
  }
  return staging.data();
}

const VectorRegister* modify(const Source& source, Type type, const VectorRegister* values,
                             Staging& staging) {
  const Operand& operand = source.operand;
  if (source.piece.is_whole() && !operand.is_modified()) return values;
  const unsigned words = words_in(type);
  for (unsigned word = 0; word < words && values != staging.data(); ++word) {
    staging[word] = values[word];
  }
  if (!source.piece.is_whole()) extract(source.piece, operand.sign_extend, staging[0]);
  if (source.widens_f16) widen_f16(staging[0]);
  if (operand.negate || operand.absolute) {
    change_sign(operand, 1U << (type.bits - 1) % 32, staging[words - 1]);
  }
  return staging.data();
}

// Returns the lanes that are to be written.
LaneMask compute(Context& context, const VectorInstruction& instruction,
                 const Computation& computation, Results& results) {
  const LaneOperation& operation = *computation.operation;
  LaneMask lanes = instruction.scalar ? 1 : context.wave.exec();
  std::array<Staging, max_inputs> staging;
  Inputs inputs{};
  for (unsigned i = 0; i < operation.input_count; ++i) {
    const Source& source = computation.sources[i];
    const Type type = operation.inputs[i];
    const VectorRegister* values = locate(context, source, type, staging[i]);
    if (i == 0 && instruction.dpp) {
      for (unsigned word = 0; word < words_in(type); ++word) {
        lanes = instruction.dpp->apply(values[word], context.wave.exec(), staging[0][word]);
      }
      values = staging[0].data();
    }
    inputs[i] = modify(source, type, values, staging[i]);
  }
  if (instruction.reversed) std::swap(inputs[0], inputs[1]);

  if (computation.usual_mode.holds(context.wave.mode)) {
    operation.compute(inputs, results);
  } else {
    compute_in_mode(context, operation, computation.modifiers, inputs, lanes, results);
  }
  return lanes;
}

[[gnu::always_inline]] inline void write_lanes(Context& context,
                                               const VectorInstruction& instruction, LaneMask lanes,
                                               Results& results) {
  const Destination& destination = instruction.destination;
  if (!destination.operand.is_none()) {
    VectorRegister* to = context.registers(destination.operand);
    if (!destination.piece.is_whole()) place(destination, *to, results.value[0]);
    for (unsigned word = 0; word < destination.operand.count; ++word) {
      copy_lanes(results.value[word].data(), lanes, to[word].data());
    }
  }
  if (instruction.computation.operation->has_flags) {
    const LaneMask mask = flags_to_mask(results.flags) & lanes;
    context.write_mask(instruction.flags_destination, mask);
    if (instruction.writes_exec) context.write_mask(Operand::scalar(sgpr::exec), mask);
  }
}

void execute(Context& context, const VectorInstruction& instruction) {
  const LaneOperation& operation = *instruction.computation.operation;
  Results results;
  const LaneMask lanes = compute(context, instruction, instruction.computation, results);
  if (instruction.high_half) {
    Results high;
    compute(context, instruction, *instruction.high_half, high);
    if (operation.result.bits == 16) {
      join_halves(results.value[0], high.value[0]);
    } else {
      results.value[1] = high.value[0];
    }
  }

  if (!instruction.scalar) return write_lanes(context, instruction, lanes, results);
  if (operation.has_flags) return context.wave.set_scc(results.flags[0] != 0);
  context.write(instruction.destination.operand, results.value[0][0]);
}

// Out of range, a source is v0 and nothing is written.
void execute_indexed(Context& context, VectorInstruction instruction, unsigned indexed, u32 index) {
  const auto move = [&](Operand& operand) {
    if (!operand.has_lanes()) return true;
    const bool fits =
        u64{index} + operand.number + operand.count <= context.file_of(operand).size();
    operand.number = fits ? operand.number + index : 0;
    return fits;
  };
  for (unsigned i = 0; i < 3; ++i) {
    if (!bit(indexed, i)) continue;
    move(instruction.computation.sources[i].operand);
    if (instruction.high_half) move(instruction.high_half->sources[i].operand);
  }
  if ((indexed & VectorInstruction::indexed_destination) == 0 ||
      move(instruction.destination.operand)) {
    execute(context, instruction);
  }
}

void execute_any(Context& context, const VectorInstruction& instruction) {
  const u32 m0 = context.wave.sgprs[sgpr::m0];
  if (instruction.indexed != 0) {
    execute_indexed(context, instruction, instruction.indexed, m0);
  } else if ((context.wave.mode & mode::gpr_index) != 0) {
    execute_indexed(context, instruction, m0 >> 12, m0 & 0xff);
  } else {
    execute(context, instruction);
  }
}

// Most instructions take their sources as they are, and need few of the steps above.
bool is_plain(const VectorInstruction& instruction) {
  for (const Source& source : instruction.computation.sources) {
    if (!source.piece.is_whole() || source.operand.is_modified()) return false;
  }
  return !instruction.high_half && !instruction.dpp && !instruction.reversed &&
         !instruction.scalar && instruction.indexed == 0;
}

template <unsigned input_count>
void execute_plain(Context& context, const VectorInstruction& instruction) {
  const Computation& computation = instruction.computation;
  const u32 mode = context.wave.mode;
  if ((mode & mode::gpr_index) != 0 || !computation.usual_mode.holds(mode)) {
    return execute_any(context, instruction);
  }
  std::array<Staging, input_count> staging;
  Inputs inputs;
#pragma GCC unroll 3
  for (unsigned i = 0; i < input_count; ++i) {
    inputs[i] =
        locate(context, computation.sources[i], computation.operation->inputs[i], staging[i]);
  }
  Results results;
  computation.operation->compute(inputs, results);
  write_lanes(context, instruction, context.wave.exec(), results);
}

template <void (*function)(Context&, const VectorInstruction&)>
Action calling(const VectorInstruction& instruction) {
  return [instruction](Context& context) { function(context, instruction); };
}

}  // namespace

Action action_of(const VectorInstruction& instruction) {
  if (!is_plain(instruction)) return calling<execute_any>(instruction);
  switch (instruction.computation.operation->input_count) {
    case 1:
      return calling<execute_plain<1>>(instruction);
    case 2:
      return calling<execute_plain<2>>(instruction);
    case 3:
      return calling<execute_plain<3>>(instruction);
    default:
      return calling<execute_any>(instruction);
  }
}

}  // namespace isa
