// Reads the operands and modifiers of vector ALU instructions.
#include "isa/instruction.h"
#include "isa/vector_instruction.h"
#include "isa/vector_mnemonic.h"

namespace isa {
namespace {

using Form = VectorMnemonic::Form;
using Rest = Destination::Rest;

void take_destinations(Statement& statement, const VectorMnemonic& mnemonic,
                       VectorInstruction& instruction) {
  if (mnemonic.operation->result != Type{}) {
    instruction.destination.operand = statement.take_modified_operand(type_of<u32>);
  }
  const bool exec_only =
      mnemonic.writes_exec && statement.chip().has(feature::cmpx_writes_exec_only);
  if (mnemonic.operation->has_flags && !exec_only && !mnemonic.scalar) {
    instruction.flags_destination = statement.take_operand();
  }
}

// The last source, if it is not written out.
std::optional<Source> implicit_source(Statement& statement, const VectorMnemonic& mnemonic,
                                      const Operand& destination) {
  const Type last = mnemonic.operation->inputs[mnemonic.operation->input_count - 1];
  Source source;
  if (mnemonic.accumulates) {
    source.operand = destination;
  } else if (mnemonic.condition) {
    source.operand = Operand::constant(*mnemonic.condition);
  } else if (mnemonic.operation->has(trait::reads_signs)) {
    source.operand = Operand::constant(statement.take_bits("neg_lo"));
  } else if (mnemonic.operation->has(trait::reads_vcc) ||
             (mnemonic.dual && last.kind == Type::Kind::flag)) {
    source.operand = Operand::scalar(sgpr::vcc);
  } else if (mnemonic.operation->has(trait::reads_lane)) {
    source.is_lane_number = true;
  } else {
    return std::nullopt;
  }
  return source;
}

OutputModifiers take_output_modifiers(Statement& statement) {
  const auto times = static_cast<f32>(statement.take_number("mul").value_or(1));
  const auto divisor = static_cast<f32>(statement.take_number("div").value_or(1));
  return {times / divisor, statement.take_flag("clamp")};
}

std::optional<Piece> take_piece(Statement& statement, std::string_view modifier) {
  auto name = statement.take_modifier(modifier);
  if (!name) return std::nullopt;
  if (*name == "DWORD") return Piece{};
  const bool byte = remove_prefix(*name, "BYTE_");
  const auto number = byte || remove_prefix(*name, "WORD_") ? parse_integer(*name) : std::nullopt;
  if (!number) throw Unsupported("it selects an unknown part of a register");
  return byte ? Piece{static_cast<u8>(*number * 8), 8} : Piece::half(*number == 1);
}

// Sub-dword addressing.
void take_sdwa(Statement& statement, VectorInstruction& instruction) {
  auto& sources = instruction.computation.sources;
  sources[0].piece = take_piece(statement, "src0_sel").value_or(sources[0].piece);
  sources[1].piece = take_piece(statement, "src1_sel").value_or(sources[1].piece);
  Destination& destination = instruction.destination;
  destination.piece = take_piece(statement, "dst_sel").value_or(destination.piece);
  if (const auto rest = statement.take_modifier("dst_unused")) {
    destination.rest = *rest == "UNUSED_PAD"    ? Rest::zero
                       : *rest == "UNUSED_SEXT" ? Rest::sign
                                                : Rest::kept;
  }
}

void take_plain_modifiers(Statement& statement, const VectorMnemonic& mnemonic,
                          VectorInstruction& instruction) {
  const LaneOperation& operation = *mnemonic.operation;
  // op_sel has an item for each source that is written out, and then one for the destination.
  std::vector<unsigned> high = statement.take_list("op_sel");
  bool high_result = instruction.destination.operand.high_half;
  if (operation.result.bits == 16 && !high.empty()) {
    high_result = high_result || high.back() != 0;
    high.back() = mnemonic.accumulates && high_result ? 1 : 0;
  }
  high.resize(max_inputs);
  for (unsigned i = 0; i < operation.input_count; ++i) {
    Source& source = instruction.computation.sources[i];
    if (high[i] != 0 || source.operand.high_half || mnemonic.reads_high_half)
      source.piece = Piece::half(true);
  }
  if (operation.result.bits == 16 && (high_result || mnemonic.keeps_other_half ||
                                      statement.chip().has(feature::keeps_high_half))) {
    instruction.destination.piece = Piece::half(high_result);
    instruction.destination.rest = Rest::kept;
  }
  take_sdwa(statement, instruction);
}

// One half of a source that holds two values of a type.
Source half_of(Source source, Type type, bool high, bool negate) {
  Operand& operand = source.operand;
  operand.negate = operand.negate != negate;
  if (type.bits == 16) {
    if (high) source.piece = Piece::half(true);
  } else if (operand.count == 2) {
    operand = operand.part(high ? 1 : 0, 1);
  } else if (high) {
    if (operand.kind != Operand::Kind::constant) throw Unsupported("an operand has no high half");
    operand.value >>= 32;
  }
  return source;
}

// Turns an instruction on whole registers into one computation for each half.
void take_packed_modifiers(Statement& statement, VectorInstruction& instruction) {
  const unsigned low_from = statement.take_bits("op_sel");
  const unsigned high_from = statement.take_bits("op_sel_hi", ~0U);
  const unsigned low_negated = statement.take_bits("neg_lo");
  const unsigned high_negated = statement.take_bits("neg_hi");

  Computation& low = instruction.computation;
  Computation& high = instruction.high_half.emplace(low);
  const Type type = low.operation->inputs[0];
  if (!type.is_float() && (low_negated | high_negated) != 0) {
    throw Unsupported("it negates an integer");
  }
  for (unsigned i = 0; i < low.operation->input_count && !low.sources[i].operand.is_none(); ++i) {
    high.sources[i] = half_of(low.sources[i], type, bit(high_from, i), bit(high_negated, i));
    low.sources[i] = half_of(low.sources[i], type, bit(low_from, i), bit(low_negated, i));
  }
}

// v_pk_mov_b32 takes its low half from one source, and its high half from another.
void take_packed_move(Statement& statement, VectorInstruction& instruction) {
  Source second;
  second.operand = statement.take_operand();
  const unsigned from = statement.take_bits("op_sel");
  statement.take_bits("op_sel_hi");
  Computation& low = instruction.computation;
  instruction.high_half.emplace(low).sources[0] =
      half_of(second, type_of<u32>, bit(from, 1), false);
  low.sources[0] = half_of(low.sources[0], type_of<u32>, bit(from, 0), false);
}

void take_dot2_modifiers(Statement& statement, VectorInstruction& instruction) {
  take_packed_modifiers(statement, instruction);
  const auto low = instruction.computation.sources;
  const auto high = instruction.high_half->sources;
  if (!low[2].piece.is_whole()) throw Unsupported("it selects half of its sum");
  instruction.computation.sources = {low[0], low[1], high[0], high[1], low[2]};
  instruction.high_half.reset();
}

void take_mixed_sources(Statement& statement, const VectorMnemonic& mnemonic,
                        VectorInstruction& instruction) {
  const unsigned high = statement.take_bits("op_sel");
  const unsigned narrow = statement.take_bits("op_sel_hi");
  for (unsigned i = 0; i < mnemonic.operation->input_count; ++i) {
    Source& source = instruction.computation.sources[i];
    source.widens_f16 = bit(narrow, i);
    source.operand =
        statement.take_modified_operand(source.widens_f16 ? type_of<f16> : type_of<f32>);
    if (source.widens_f16) source.piece = Piece::half(bit(high, i));
  }
  if (mnemonic.operation->result.bits == 16) {
    instruction.destination.piece = Piece::half(mnemonic.writes_high_half);
    instruction.destination.rest = Rest::kept;
  }
}

void take_sources(Statement& statement, const VectorMnemonic& mnemonic,
                  VectorInstruction& instruction) {
  if (mnemonic.form == Form::mixed) return take_mixed_sources(statement, mnemonic, instruction);

  const LaneOperation& operation = *mnemonic.operation;
  const unsigned count = mnemonic.form == Form::dot2 ? 3 : operation.input_count;
  const auto implicit = implicit_source(statement, mnemonic, instruction.destination.operand);
  auto& sources = instruction.computation.sources;
  for (unsigned i = 0; i + 1 < count; ++i) {
    sources[i].operand = statement.take_modified_operand(operation.inputs[i]);
  }
  if (implicit) {
    sources[count - 1] = *implicit;
  } else {
    sources[count - 1].operand =
        statement.take_modified_operand(operation.inputs[operation.input_count - 1]);
  }

  if (mnemonic.form == Form::plain) {
    take_plain_modifiers(statement, mnemonic, instruction);
  } else if (mnemonic.form == Form::dot2) {
    take_dot2_modifiers(statement, instruction);
  } else if (count == 1) {
    take_packed_move(statement, instruction);
  } else {
    take_packed_modifiers(statement, instruction);
  }
}

}  // namespace

Action translate_vector_alu(Statement& statement) {
  const auto mnemonic = parse_vector_mnemonic(statement.mnemonic());
  if (!mnemonic) return {};

  VectorInstruction instruction;
  Computation& computation = instruction.computation;
  const bool saturates = mnemonic->saturating != nullptr && statement.take_flag("clamp");
  computation.operation = saturates ? mnemonic->saturating : mnemonic->operation;
  if (computation.operation->result.is_float()) {
    computation.modifiers = take_output_modifiers(statement);
  }
  computation.usual_mode = UsualMode(*computation.operation, computation.modifiers);

  instruction.reversed = mnemonic->reversed;
  instruction.scalar = mnemonic->scalar;
  instruction.writes_exec = mnemonic->writes_exec;
  instruction.indexed = mnemonic->indexed;
  instruction.dpp = Dpp::take(statement);
  take_destinations(statement, *mnemonic, instruction);
  take_sources(statement, *mnemonic, instruction);
  return action_of(instruction);
}

}  // namespace isa
