// Most of unoptimised code only moves values between registers. The processor does those moves
// itself, since calling an instruction's action takes longer than they do.
#pragma once

#include "isa/lanes.h"
#include "isa/statement.h"

namespace isa {

struct Shortcut {
  // A bit each: tests of bits stay branches, which a CPU predicts better than a jump table.
  enum Kind : u8 {
    none = 0,
    nothing = 1U << 0,
    scalar_move = 1U << 1,
    vector_move = 1U << 2,
    read_lane = 1U << 3,
    write_lane = 1U << 4,
  };

  // For a statement that has an action already, and so is known to be valid.
  static Shortcut of(Statement statement);

  // Does what the action would, or else nothing, and says which. It never raises an exception, and
  // changes neither STATUS nor MODE.
  [[gnu::always_inline]] bool take(Wave& wave) const {
    if (kind == none || last_vgpr >= wave.vgprs.size()) return false;
    if ((kind & scalar_move) != 0) {
      const u32 low = shared(wave, 0);
      if (is_pair) wave.sgprs[to + 1] = shared(wave, 1);
      wave.sgprs[to] = low;
    } else if ((kind & vector_move) != 0) {
      return move_lanes(wave);
    } else if ((kind & read_lane) != 0) {
      wave.sgprs[to] = wave.vgprs[from][lane & (wave.lanes - 1)];
    } else if ((kind & write_lane) != 0) {
      wave.vgprs[to][lane & (wave.lanes - 1)] = shared(wave, 0);
    }
    return true;
  }

  Kind kind = none;
  Operand::Kind source = Operand::Kind::none;
  bool is_pair = false;
  u8 lane = 0;
  u16 to = 0;
  u16 from = 0;
  u16 last_vgpr = 0;
  std::array<u32, 2> constant{};

 private:
  [[nodiscard]] u32 shared(const Wave& wave, unsigned word) const {
    return source == Operand::Kind::constant ? constant[word] : wave.sgprs[from + word];
  }

  [[gnu::always_inline]] bool move_lanes(Wave& wave) const {
    if ((wave.mode & mode::gpr_index) != 0) return false;
    if (source == Operand::Kind::vector) {
      if (from != to) copy_lanes(wave.vgprs[from].data(), wave.exec(), wave.vgprs[to].data());
    } else if (wave.exec() == ~LaneMask{0}) {
      broadcast(shared(wave, 0), wave.vgprs[to]);
    } else {
      return false;
    }
    return true;
  }
};

}  // namespace isa
