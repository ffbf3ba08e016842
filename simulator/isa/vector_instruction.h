// A vector ALU instruction: it fetches its sources, computes every lane, and writes the active
// ones.
#pragma once

#include <array>
#include <optional>

#include "isa/context.h"
#include "isa/dpp.h"
#include "isa/float_mode.h"
#include "isa/instruction.h"
#include "isa/lane_operation.h"

namespace isa {

// A byte or half of a register, or all of it.
struct Piece {
  u8 shift = 0;
  u8 bits = 32;

  static constexpr Piece half(bool high) { return {static_cast<u8>(high ? 16 : 0), 16}; }
  [[nodiscard]] bool is_whole() const { return bits == 32; }
};

struct Source {
  Operand operand;
  Piece piece;
  bool is_lane_number = false;
  bool widens_f16 = false;  // To the f32 that the operation takes.
};

struct Computation {
  const LaneOperation* operation = nullptr;
  std::array<Source, max_inputs> sources;
  OutputModifiers modifiers;
  UsualMode usual_mode;
};

struct Destination {
  // What becomes of the register's bits outside the piece.
  enum class Rest : u8 { zero, sign, kept };

  Operand operand;
  Piece piece;
  Rest rest = Rest::zero;
};

struct VectorInstruction {
  Computation computation;
  std::optional<Computation> high_half;  // Of a packed instruction.
  std::optional<Dpp> dpp;
  bool reversed = false;  // The operation takes the first two sources the other way round.
  Destination destination;
  Operand flags_destination;
  bool writes_exec = false;
  bool scalar = false;   // It computes one value whatever exec holds, for an SGPR or for SCC.
  unsigned indexed = 0;  // The operands whose register numbers m0 is added to.

  // Bits of `indexed`, as gfx9 has them in m0: one for each of three sources, then this.
  static constexpr unsigned indexed_destination = 1U << 3;
};

Action action_of(const VectorInstruction& instruction);

}  // namespace isa
