// Data-parallel primitives: a vector instruction's first source comes from other lanes.
#pragma once

#include <array>
#include <optional>

#include "isa/lanes.h"
#include "isa/statement.h"

namespace isa {

class Dpp {
 public:
  // Nothing if the statement has no such modifiers.
  static std::optional<Dpp> take(Statement& statement);

  // Moves a register's values between lanes, and returns the lanes that may be written.
  LaneMask apply(const VectorRegister& from, LaneMask exec, VectorRegister& to) const;

 private:
  std::array<i16, max_lanes> sources_{};  // Negative for a lane that has none.
  LaneMask enabled_ = 0;
  bool missing_is_zero_ = false;  // Otherwise a lane without a source is not written.
  bool reads_inactive_lanes_ = false;
};

}  // namespace isa
