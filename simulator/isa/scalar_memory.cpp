// Loads and stores of scalar registers.
#include "isa/instruction.h"

namespace isa {
namespace {

// gfx12 can load less than a word. For the rest, the number of registers gives the size.
struct NarrowLoad {
  std::string_view name;
  unsigned size;
  bool is_signed;
};

constexpr NarrowLoad narrow_loads[] = {{"s_load_u8", 1, false},
                                       {"s_load_i8", 1, true},
                                       {"s_load_u16", 2, false},
                                       {"s_load_i16", 2, true}};

}  // namespace

Action translate_scalar_memory(Statement& statement) {
  const bool loads = statement.mnemonic().starts_with("s_load_");
  if (!loads && !statement.mnemonic().starts_with("s_store_dword")) return {};

  const Operand data = statement.take_operand();
  if (data.kind != Operand::Kind::scalar) throw Unsupported("its data is not in scalar registers");
  const Operand base = statement.take_operand();
  const Operand offset = statement.take_operand(type_of<i64>);
  const u64 immediate = statement.take_number("offset").value_or(0);
  statement.take_cache_policy();
  const NarrowLoad* narrow = find_named(narrow_loads, statement.mnemonic());
  const u64 alignment = narrow != nullptr ? narrow->size : word_size;

  return [=](Context& context) {
    const u64 address = (context.read(base) + context.read(offset) + immediate) & ~(alignment - 1);
    const auto bytes =
        std::as_writable_bytes(std::span(context.wave.sgprs).subspan(data.number, data.count));
    if (!loads) {
      context.memory.store(address, bytes);
    } else if (narrow == nullptr) {
      context.memory.load(address, bytes);
    } else {
      context.write(data, 0);
      context.memory.load(address, bytes.first(narrow->size));
      if (narrow->is_signed) context.write(data, sign_extend(context.read(data), narrow->size * 8));
    }
  };
}

}  // namespace isa
