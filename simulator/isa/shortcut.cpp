#include "isa/shortcut.h"

#include <algorithm>

#include "isa/instruction.h"

namespace isa {
namespace {

struct Move {
  std::string_view name;
  Shortcut::Kind kind;
  Operand::Kind destination;
  Type type = type_of<u32>;
};

constexpr Move moves[] = {
    {"s_mov_b32", Shortcut::scalar_move, Operand::Kind::scalar},
    {"s_mov_b64", Shortcut::scalar_move, Operand::Kind::scalar, type_of<u64>},
    {"v_mov_b32", Shortcut::vector_move, Operand::Kind::vector},
    {"v_readlane_b32", Shortcut::read_lane, Operand::Kind::scalar},
    {"v_writelane_b32", Shortcut::write_lane, Operand::Kind::vector},
};

bool can_read(const Move& move, const Operand& source) {
  if (source.is_modified() || source.high_half) return false;
  if (source.kind == Operand::Kind::vector) {
    return move.kind == Shortcut::vector_move || move.kind == Shortcut::read_lane;
  }
  return move.kind != Shortcut::read_lane &&
         (source.kind == Operand::Kind::constant ||
          (source.kind == Operand::Kind::scalar && source.count * 32 == move.type.bits));
}

}  // namespace

Shortcut Shortcut::of(Statement statement) {
  if (does_nothing(statement.mnemonic())) return {.kind = nothing};
  const Move* move = find_named(moves, statement.mnemonic());
  if (move == nullptr || statement.has_modifiers()) return {};
  const Operand to = statement.take_modified_operand(move->type);
  const Operand from = statement.take_modified_operand(move->type);
  const Operand lane =
      statement.operands_left() != 0 ? statement.take_operand() : Operand::constant(0);
  if (to.kind != move->destination || to.count * 32 != move->type.bits || !can_read(*move, from) ||
      lane.kind != Operand::Kind::constant) {
    return {};
  }
  const auto vgpr = [](const Operand& each) -> u16 { return each.has_lanes() ? each.number : 0; };
  return {.kind = move->kind,
          .source = from.kind,
          .is_pair = to.count == 2,
          .lane = static_cast<u8>(lane.value),
          .to = to.number,
          .from = from.number,
          .last_vgpr = std::max(vgpr(to), vgpr(from)),
          .constant = {low_half(from.value), high_half(from.value)}};
}

}  // namespace isa
