// What a vector ALU mnemonic means: an operation, and the form in which it is used.
#pragma once

#include <optional>
#include <string_view>

#include "isa/lane_operation.h"

namespace isa {

struct VectorMnemonic {
  enum class Form : u8 {
    plain,
    packed,  // v_pk_: once for the low halves, and once for the high ones.
    dot2,    // Both halves of two sources go into one result.
    mixed,   // v_fma_mix: each source is an f32, or either half as an f16.
  };

  const LaneOperation* operation = nullptr;
  const LaneOperation* saturating = nullptr;  // In its place, with the modifier clamp.
  Form form = Form::plain;
  std::optional<u32> condition;
  bool scalar = false;  // As in VectorInstruction.
  bool dual = false;    // One half of a VOPD pair, whose lane mask is always vcc.
  bool writes_exec = false;
  bool reversed = false;
  bool accumulates = false;       // The destination is the last source too.
  bool keeps_other_half = false;  // On gfx9, where most results of 16 bits clear it.
  bool reads_high_half = false;
  bool writes_high_half = false;
  unsigned indexed = 0;  // As in VectorInstruction.
};

std::optional<VectorMnemonic> parse_vector_mnemonic(std::string_view mnemonic);

}  // namespace isa
