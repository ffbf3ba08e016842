#include "isa/dpp.h"

namespace isa {
namespace {

constexpr int bank_size = 4;
constexpr int wave_size = max_lanes;
constexpr int nowhere = -1;

int in_row(int lane, int position) {
  return position >= 0 && position < row_size ? lane - lane % row_size + position : nowhere;
}

int rotated_in_row(int lane, int distance) { return in_row(lane, (lane + distance) % row_size); }

// The last lane of the previous row, or of the first two rows.
int broadcast_source(int lane, int last) {
  if (lane <= last) return nowhere;
  return last < row_size ? lane - lane % row_size - 1 : last;
}

struct Pattern {
  std::string_view name;
  int (*source)(int lane, int n);  // n is the modifier's value.
};

constexpr Pattern patterns[] = {
    {"row_shl", [](int lane, int n) { return in_row(lane, lane % row_size + n); }},
    {"row_shr", [](int lane, int n) { return in_row(lane, lane % row_size - n); }},
    {"row_ror", [](int lane, int n) { return rotated_in_row(lane, row_size - n); }},
    {"wave_shl", [](int lane, int n) { return lane + n < wave_size ? lane + n : nowhere; }},
    {"wave_shr", [](int lane, int n) { return lane - n; }},
    {"wave_rol", [](int lane, int n) { return (lane + n) % wave_size; }},
    {"wave_ror", [](int lane, int n) { return (lane + wave_size - n) % wave_size; }},
    {"row_mirror", [](int lane, int) { return lane ^ (row_size - 1); }},
    {"row_half_mirror", [](int lane, int) { return lane ^ (row_size / 2 - 1); }},
    {"row_bcast", broadcast_source},
    {"row_newbcast", in_row},
    {"row_share", in_row},
    {"row_xmask", [](int lane, int n) { return lane ^ n; }},
};

// Says whether the statement had a pattern.
bool take_sources(Statement& statement, std::array<i16, max_lanes>& sources) {
  for (const std::string_view name : {"quad_perm", "dpp8"}) {
    const std::vector<unsigned> group = statement.take_list(name);
    if (group.empty()) continue;
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
      const unsigned position = lane % group.size();
      sources[lane] = static_cast<i16>(lane - position + group[position]);
    }
    return true;
  }
  for (const Pattern& pattern : patterns) {
    const auto value = statement.take_modifier(pattern.name);
    if (!value) continue;
    const auto n = static_cast<int>(parse_integer(*value).value_or(0));
    for (int lane = 0; lane < wave_size; ++lane) {
      sources[lane] = static_cast<i16>(pattern.source(lane, n));
    }
    return true;
  }
  return false;
}

}  // namespace

std::optional<Dpp> Dpp::take(Statement& statement) {
  Dpp dpp;
  if (!take_sources(statement, dpp.sources_)) return std::nullopt;

  // dpp8 has no masks, and always reads an inactive lane as zero.
  const auto rows = statement.take_number("row_mask");
  const auto banks = statement.take_number("bank_mask");
  for (unsigned lane = 0; lane < max_lanes; ++lane) {
    if (bit(rows.value_or(-1), lane / row_size) &&
        bit(banks.value_or(-1), lane % row_size / bank_size)) {
      dpp.enabled_ |= LaneMask{1} << lane;
    }
  }
  dpp.missing_is_zero_ = statement.take_flag("bound_ctrl") || !rows;
  dpp.reads_inactive_lanes_ = statement.take_number("fi").value_or(0) != 0;
  return dpp;
}

LaneMask Dpp::apply(const VectorRegister& from, LaneMask exec, VectorRegister& to) const {
  LaneMask written = exec & enabled_;
  for (unsigned lane = 0; lane < max_lanes; ++lane) {
    const i16 source = sources_[lane];
    const bool present = source >= 0 && (reads_inactive_lanes_ || bit(exec, source));
    to[lane] = present ? from[source] : 0;
    if (!present && !missing_is_zero_) written &= ~(LaneMask{1} << lane);
  }
  return written;
}

}  // namespace isa
