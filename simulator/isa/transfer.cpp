#include "isa/transfer.h"

namespace isa {
namespace {

struct Width {
  std::string_view name;
  unsigned size;
  bool is_signed = false;
};

// LDS instructions have their own names for these, which from gfx11 on all instructions use.
constexpr Width widths[] = {
    {"byte", 1},     {"ubyte", 1},     {"sbyte", 1, true}, {"b8", 1},           {"u8", 1},
    {"i8", 1, true}, {"short", 2},     {"ushort", 2},      {"sshort", 2, true}, {"b16", 2},
    {"u16", 2},      {"i16", 2, true}, {"dword", 4},       {"dwordx2", 8},      {"dwordx3", 12},
    {"dwordx4", 16}, {"b32", 4},       {"b64", 8},         {"b96", 12},         {"b128", 16},
};

}  // namespace

std::optional<Transfer> Transfer::of_data(Access access, std::string_view name) {
  Transfer transfer;
  transfer.high_half = remove_suffix(name, "_d16_hi") || remove_prefix(name, "d16_hi_");
  transfer.one_half =
      transfer.high_half || remove_suffix(name, "_d16") || remove_prefix(name, "d16_");
  const Width* width = find_named(widths, name);
  if (width == nullptr) return std::nullopt;
  transfer.request.access = access;
  transfer.request.size = width->size;
  transfer.sign_extend = width->is_signed;
  return transfer;
}

Request Transfer::prepare(Context& context, VectorRegister* staging) const {
  Request prepared = request;
  prepared.data = staging;
  if (request.access == Access::atomic) {
    prepared.operand = context.registers(data);
    if (!second.is_none()) prepared.second = context.registers(second);
  } else if (request.access == Access::load) {
    if (!sign_extend && !one_half) prepared.data = context.registers(result);
  } else if (high_half) {
    const VectorRegister& whole = *context.registers(data);
    for (unsigned lane = 0; lane < max_lanes; ++lane) (*staging)[lane] = whole[lane] >> 16;
  } else {
    prepared.data = context.registers(data);
  }
  return prepared;
}

void Transfer::finish(Context& context, const VectorRegister* staging) const {
  VectorRegister* to = context.registers(result);
  const unsigned shift = high_half ? 16 : 0;
  const u32 written = one_half ? 0xffffU << shift : ~0U;
  for (unsigned word = 0; word < result.count; ++word) {
    for (const unsigned lane : EachLane(context.wave.exec())) {
      u32 value = staging[word][lane];
      if (sign_extend) value = isa::sign_extend(value, request.size * 8);
      to[word][lane] = (to[word][lane] & ~written) | (value << shift & written);
    }
  }
}

}  // namespace isa
