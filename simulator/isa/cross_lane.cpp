// Instructions that move values between lanes, or between a lane and a scalar register.
#include <utility>

#include "isa/instruction.h"

namespace isa {
namespace {

unsigned lane_named(const Context& context, const Operand& operand) {
  return context.read(operand) & (context.wave.lanes - 1);
}

// Each active lane takes the value of the lane that `source_of` names, or zero if that one is
// inactive.
template <class SourceOf>
void gather(Context& context, const Operand& to, const Operand& from, SourceOf source_of) {
  const LaneMask exec = context.wave.exec();
  const VectorRegister values = *context.registers(from);
  VectorRegister& results = *context.registers(to);
  for (const unsigned lane : EachLane(exec)) {
    const unsigned source = source_of(lane);
    results[lane] = bit(exec, source) ? values[source] : 0;
  }
}

Action translate_lane_access(Statement& statement) {
  const std::string_view name = statement.mnemonic();
  const Operand to = statement.take_operand();
  const Operand from = statement.take_operand();
  if (name == "v_readfirstlane_b32") {
    return [to, from](Context& context) {
      const LaneMask exec = context.wave.exec();
      context.write(to, (*context.registers(from))[exec == 0 ? 0 : lowest_one(exec)]);
    };
  }
  if (name == "v_permlane64_b32") {
    return [to, from](Context& context) {
      if (context.wave.lanes != max_lanes) return;
      const VectorRegister values = *context.registers(from);
      for (const unsigned lane : EachLane(context.wave.exec())) {
        (*context.registers(to))[lane] = values[lane ^ half_wave];
      }
    };
  }
  const Operand lane = statement.take_operand();
  if (name == "v_readlane_b32") {
    return [to, from, lane](Context& context) {
      context.write(to, (*context.registers(from))[lane_named(context, lane)]);
    };
  }
  return [to, from, lane](Context& context) {
    (*context.registers(to))[lane_named(context, lane)] = static_cast<u32>(context.read(from));
  };
}

Action translate_swap(Statement& statement) {
  const unsigned size = statement.mnemonic() == "v_swap_b16" ? sizeof(u16) : word_size;
  const Operand a = statement.take_modified_operand(type_of<u32>);
  const Operand b = statement.take_modified_operand(type_of<u32>);
  return [=](Context& context) {
    for (const unsigned lane : EachLane(context.wave.exec())) {
      const auto bytes_of = [&](const Operand& operand) {
        return reinterpret_cast<u8*>(&(*context.registers(operand))[lane]) +
               (operand.high_half ? size : 0);
      };
      for (unsigned i = 0; i < size; ++i) std::swap(bytes_of(a)[i], bytes_of(b)[i]);
    }
  };
}

// Each lane of a row picks a lane of that row, or of the row beside it. The picks are packed into
// two scalars, or for the _var forms are in a vector register.
Action translate_row_permute(Statement& statement) {
  const unsigned other_row = statement.mnemonic().starts_with("v_permlanex") ? row_size : 0;
  const Operand to = statement.take_operand();
  const Operand from = statement.take_operand();
  const Operand low = statement.take_operand();
  const Operand high = low.has_lanes() ? Operand{} : statement.take_operand();
  const unsigned options = statement.take_bits("op_sel");
  const bool reads_inactive_lanes = bit(options, 0);
  const bool inactive_is_zero = bit(options, 1);
  return [=](Context& context) {
    const LaneMask exec = context.wave.exec();
    const u64 picks = low.has_lanes() ? 0 : join(context.read(low), context.read(high));
    const VectorRegister values = *context.registers(from);
    VectorRegister& results = *context.registers(to);
    for (const unsigned lane : EachLane(exec)) {
      const unsigned position = lane % row_size;
      const u64 pick = low.has_lanes() ? (*context.registers(low))[lane] : picks >> position * 4;
      const unsigned source = ((lane - position) ^ other_row) + pick % row_size;
      if (reads_inactive_lanes || bit(exec, source)) {
        results[lane] = values[source];
      } else if (inactive_is_zero) {
        results[lane] = 0;
      }
    }
  };
}

Action translate_swizzle(Statement& statement) {
  const Operand to = statement.take_operand();
  const Operand from = statement.take_operand();
  statement.take_flag("offset");
  const unsigned pattern = statement.immediate();
  const bool in_quads = bit(pattern, 15);
  if (in_quads && bit(pattern, 14)) throw Unsupported("it rotates, or shuffles for an FFT");
  return [=](Context& context) {
    gather(context, to, from, [=](unsigned lane) {
      if (in_quads) return lane - lane % 4 + (pattern >> lane % 4 * 2) % 4;
      const unsigned within = ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
      return lane - lane % half_wave + within % half_wave;
    });
  };
}

// Lanes are named by byte addresses.
Action translate_permute(Statement& statement) {
  const bool pulls = statement.mnemonic() == "ds_bpermute_b32";
  const Operand to = statement.take_operand();
  const Operand address = statement.take_operand();
  const Operand from = statement.take_operand();
  const auto offset = static_cast<u32>(statement.take_number("offset").value_or(0));
  const unsigned reach = statement.chip().has(feature::half_wave_permute) ? half_wave : max_lanes;
  return [=](Context& context) {
    const VectorRegister& addresses = *context.registers(address);
    const auto other = [&](unsigned lane) {
      return lane - lane % reach + (addresses[lane] + offset) / 4 % reach;
    };
    if (pulls) return gather(context, to, from, other);
    VectorRegister pushed{};
    for (const unsigned lane : EachLane(context.wave.exec())) {
      pushed[other(lane)] = (*context.registers(from))[lane];
    }
    copy_lanes(pushed.data(), context.wave.exec(), context.registers(to)->data());
  };
}

struct Family {
  std::string_view name;
  Action (*translate)(Statement&);
};

constexpr Family families[] = {
    {"v_readlane_b32", translate_lane_access},
    {"v_readfirstlane_b32", translate_lane_access},
    {"v_writelane_b32", translate_lane_access},
    {"v_permlane64_b32", translate_lane_access},
    {"v_swap_b32", translate_swap},
    {"v_swap_b16", translate_swap},
    {"v_permlane16_var_b32", translate_row_permute},
    {"v_permlanex16_var_b32", translate_row_permute},
    {"v_permlane16_b32", translate_row_permute},
    {"v_permlanex16_b32", translate_row_permute},
    {"ds_swizzle_b32", translate_swizzle},
    {"ds_permute_b32", translate_permute},
    {"ds_bpermute_b32", translate_permute},
};

}  // namespace

Action translate_cross_lane(Statement& statement) {
  const Family* family = find_named(families, statement.mnemonic());
  return family != nullptr ? family->translate(statement) : Action{};
}

}  // namespace isa
