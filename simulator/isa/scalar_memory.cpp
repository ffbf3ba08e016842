// Loads and stores of scalar registers.
#include "isa/instruction.h"

namespace isa {

Action translate_scalar_memory(Statement& statement) {
  const bool loads = statement.mnemonic().starts_with("s_load_dword");
  if (!loads && !statement.mnemonic().starts_with("s_store_dword")) return {};

  const Operand data = statement.take_operand();
  if (data.kind != Operand::Kind::scalar) throw Unsupported("its data is not in scalar registers");
  const Operand base = statement.take_operand();
  const Operand offset = statement.take_operand(type_of<i64>);
  const u64 immediate = statement.take_number("offset").value_or(0);
  statement.take_cache_policy();

  return [=](Context& context) {
    const u64 address = (context.read(base) + context.read(offset) + immediate) & ~u64{3};
    const auto bytes =
        std::as_writable_bytes(std::span(context.wave.sgprs).subspan(data.number, data.count));
    if (loads) {
      context.memory.load(address, bytes);
    } else {
      context.memory.store(address, bytes);
    }
  };
}

}  // namespace isa
