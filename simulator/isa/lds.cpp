// Instructions on the local data share, the memory of a work-group.
#include "isa/instruction.h"
#include "isa/transfer.h"

namespace isa {
namespace {

constexpr unsigned long_stride = 64;

// One of the two accesses that an instruction may make.
struct Part {
  Transfer transfer;
  u32 offset = 0;
};

struct LdsInstruction {
  Operand address;
  Part first;
  std::optional<Part> second;

  void operator()(Context& context) const {
    // Both are worked out first: a load may overwrite the address.
    std::array<VectorRegister, 2> offsets;
    add_to_lanes(*context.registers(address), first.offset, offsets[0]);
    if (second) add_to_lanes(*context.registers(address), second->offset, offsets[1]);
    run(context, first.transfer, offsets[0]);
    if (second) run(context, second->transfer, offsets[1]);
  }

  static void run(Context& context, const Transfer& transfer, const VectorRegister& offsets) {
    transfer.run(context, [&](const Request& request) {
      access_lds(context, request, offsets, context.wave.exec());
    });
  }
};

u32 take_offset(Statement& statement, std::string_view name) {
  return static_cast<u32>(statement.take_number(name).value_or(0));
}

Action translate_data(Statement& statement, Access access, std::string_view name) {
  const bool paired = remove_prefix(name, "2") || remove_prefix(name, "_2addr");
  const unsigned stride =
      remove_prefix(name, "st64") || remove_prefix(name, "_stride64") ? long_stride : 1;
  const auto transfer = remove_prefix(name, "_") ? Transfer::of_data(access, name) : std::nullopt;
  if (!transfer) return {};

  LdsInstruction instruction{{}, {*transfer}, std::nullopt};
  Transfer& first = instruction.first.transfer;
  if (access == Access::load) first.result = statement.take_operand();
  instruction.address = statement.take_operand();
  if (access == Access::store) first.data = statement.take_operand();
  if (!paired) {
    instruction.first.offset = take_offset(statement, "offset");
    return instruction;
  }

  const unsigned step = first.request.size * stride;
  instruction.first.offset = take_offset(statement, "offset0") * step;
  instruction.second = {first, take_offset(statement, "offset1") * step};
  Transfer& second = instruction.second->transfer;
  const unsigned words = first.request.words();
  if (access == Access::store) {
    second.data = statement.take_operand();
  } else {
    second.result = first.result.part(words, words);
    first.result = first.result.part(0, words);
  }
  return instruction;
}

Action translate_atomic(Statement& statement, std::string_view name) {
  Type type = remove_type(name);
  if (type == type_of<f16>) type = type_of<u32>;  // A pair of them.
  const bool returns = remove_suffix(name, "_rtn");
  const Atomic* atomic = find_atomic(name);
  if (atomic == nullptr || type.bits < 32) return {};

  LdsInstruction instruction;
  Transfer& transfer = instruction.first.transfer;
  transfer.request = {
      .access = Access::atomic, .size = type.bits / 8U, .atomic = atomic, .type = type};
  if (returns) transfer.result = statement.take_operand();
  instruction.address = statement.take_operand();
  if (atomic->has_second) transfer.second = statement.take_operand();
  transfer.data = statement.take_operand();
  // gfx11 put the new value first when it renamed this: see LLVM's DSInstructions.td.
  if (name == "cmpstore") std::swap(transfer.second, transfer.data);
  instruction.first.offset = take_offset(statement, "offset");
  return instruction;
}

}  // namespace

Action translate_lds(Statement& statement) {
  std::string_view name = statement.mnemonic();
  if (!remove_prefix(name, "ds_")) return {};
  if (remove_prefix(name, "read") || remove_prefix(name, "load"))
    return translate_data(statement, Access::load, name);
  if (remove_prefix(name, "write") ||
      (!name.starts_with("storexchg") && remove_prefix(name, "store"))) {
    return translate_data(statement, Access::store, name);
  }
  return translate_atomic(statement, name);
}

}  // namespace isa
