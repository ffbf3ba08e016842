// Global, flat, scratch and buffer instructions: how each finds its lanes' addresses.
#include "isa/instruction.h"
#include "isa/transfer.h"

namespace isa {
namespace {

ISA_VECTORISED void add_pairs(const VectorRegister* __restrict pair, u64 base,
                              Addresses& __restrict to) {
  for (unsigned lane = 0; lane < max_lanes; ++lane) {
    to[lane] = base + join(pair[0][lane], pair[1][lane]);
  }
}

ISA_VECTORISED void add_offsets(const VectorRegister& __restrict offsets, u64 base,
                                Addresses& __restrict to) {
  for (unsigned lane = 0; lane < max_lanes; ++lane) to[lane] = base + offsets[lane];
}

struct MemoryInstruction {
  Transfer transfer;
  Operand vector_address;
  Operand scalar_address;
  Operand descriptor;
  u64 offset = 0;

  // The low words of the vector address, if there is one, plus a number.
  [[nodiscard]] VectorRegister offsets(const Context& context, u64 plus) const {
    VectorRegister sums;
    if (vector_address.is_none()) {
      broadcast(static_cast<u32>(plus), sums);
    } else {
      add_to_lanes(*context.registers(vector_address), static_cast<u32>(plus), sums);
    }
    return sums;
  }
};

u64 scratch_base(const Context& context) {
  const Wave& wave = context.wave;
  return context.chip.has(feature::flat_scratch_hwreg) ? wave.flat_scratch
                                                       : wave.pair(sgpr::flat_scratch);
}

void global(Context& context, const MemoryInstruction& instruction, const Request& request) {
  const VectorRegister* address = context.registers(instruction.vector_address);
  Addresses addresses;
  if (instruction.scalar_address.is_none()) {
    add_pairs(address, instruction.offset, addresses);
  } else {
    add_offsets(*address, context.read(instruction.scalar_address) + instruction.offset, addresses);
  }
  access_global(context, request, addresses, context.wave.exec());
}

void scratch(Context& context, const MemoryInstruction& instruction, const Request& request) {
  const u64 offset = context.read(instruction.scalar_address) + instruction.offset;
  access_scratch(context, request, scratch_base(context), instruction.offsets(context, offset),
                 context.wave.exec());
}

// The high word of each lane's address says which memory it is in.
void flat(Context& context, const MemoryInstruction& instruction, const Request& request) {
  const VectorRegister* address = context.registers(instruction.vector_address);
  const LaneMask exec = context.wave.exec();
  const LaneMask in_lds = exec & lanes_equal_to(address[1], context.settings.lds_aperture >> 32);
  const LaneMask in_scratch =
      exec & lanes_equal_to(address[1], context.settings.scratch_aperture >> 32);
  const LaneMask in_global = exec & ~in_lds & ~in_scratch;

  const VectorRegister offsets = instruction.offsets(context, instruction.offset);
  if (in_global != 0) {
    Addresses addresses;
    add_pairs(address, instruction.offset, addresses);
    access_global(context, request, addresses, in_global);
  }
  access_scratch(context, request, scratch_base(context), offsets, in_scratch);
  if (in_lds != 0 && !access_lds(context, request, offsets, in_lds)) {
    context.raised |= trapsts::memory_violation;
  }
}

// A buffer resource descriptor: SQ_BUF_RSRC_WORD0 to 3 in rocr-runtime's core/inc/registers.h.
struct Buffer {
  Buffer(const Wave& wave, const Operand& descriptor)
      : low(wave.pair(descriptor.number)), high(wave.pair(descriptor.number + 2)) {}

  [[nodiscard]] u64 base() const { return low & low_bits(48); }
  [[nodiscard]] u64 stride() const { return low >> 48 & low_bits(14); }
  [[nodiscard]] bool swizzled() const { return bit(low, 63); }
  [[nodiscard]] u64 size() const { return high & low_bits(32); }
  [[nodiscard]] unsigned interleaved_lanes() const { return 8U << (high >> 53 & 3); }
  [[nodiscard]] bool adds_lane() const { return bit(high, 55); }
  [[nodiscard]] bool is_scratch_of(const Wave& wave) const {
    return stride() == 0 && swizzled() && adds_lane() && interleaved_lanes() == wave.lanes;
  }
  [[nodiscard]] bool checks_bytes() const { return (high >> 60 & 3) == 3; }  // OOB_SELECT

  u64 low;
  u64 high;
};

// Past the end of a buffer, each word of a load is zero, and each word of a store is dropped.
void access_bytes(Context& context, const Request& request, const Buffer& buffer, u64 start,
                  const VectorRegister& offsets) {
  const bool atomic = request.access == Access::atomic;
  for (unsigned word = 0; word < (atomic ? 1 : request.words()); ++word) {
    const Request part = atomic ? request : request.word(word);
    const u64 skipped = start + word * word_size;
    const u64 end = skipped + part.size;
    const u32 limit = buffer.size() < end ? 0 : buffer.size() - end + 1;
    const LaneMask inside = context.wave.exec() & lanes_below(offsets, limit);
    part.clear(context.wave.exec() & ~inside);
    Addresses addresses;
    add_offsets(offsets, buffer.base() + skipped, addresses);
    access_global(context, part, addresses, inside);
  }
}

void buffer(Context& context, const MemoryInstruction& instruction, const Request& request) {
  const Wave& wave = context.wave;
  const Buffer buffer(wave, instruction.descriptor);
  const u64 start = context.read(instruction.scalar_address) & low_bits(32);
  const VectorRegister offsets = instruction.offsets(context, instruction.offset);
  if (buffer.is_scratch_of(wave)) {
    access_scratch(context, request, buffer.base() + start, offsets, wave.exec());
  } else if (buffer.stride() == 0 && !buffer.swizzled() && !buffer.adds_lane() &&
             (!context.chip.has(feature::buffer_oob_select) || buffer.checks_bytes())) {
    access_bytes(context, request, buffer, start, offsets);
  } else {
    throw Unsupported("its buffer is neither plain bytes nor scratch for this size of wave");
  }
}

// Where all active lanes have one offset in scratch, as the variables of unoptimised code do.
struct Row {
  u64 base;
  u64 offset;
};

inline std::optional<Row> global_row(Context& /*context*/,
                                     const MemoryInstruction& /*instruction*/) {
  return std::nullopt;
}

inline std::optional<Row> scratch_row(Context& context, const MemoryInstruction& instruction) {
  if (!instruction.vector_address.is_none()) return std::nullopt;
  return Row{scratch_base(context), context.read(instruction.scalar_address)};
}

inline std::optional<Row> flat_row(Context& context, const MemoryInstruction& instruction) {
  const VectorRegister* address = context.registers(instruction.vector_address);
  const LaneMask exec = context.wave.exec();
  const unsigned lane = lowest_one(exec) % max_lanes;
  const u64 first = join(address[0][lane], address[1][lane]);
  if (high_half(first) != high_half(context.settings.scratch_aperture) ||
      (exec & ~lanes_equal_to(address, first)) != 0) {
    return std::nullopt;
  }
  return Row{scratch_base(context), first};
}

inline std::optional<Row> buffer_row(Context& context, const MemoryInstruction& instruction) {
  const Buffer buffer(context.wave, instruction.descriptor);
  if (!instruction.vector_address.is_none() || !buffer.is_scratch_of(context.wave))
    return std::nullopt;
  return Row{buffer.base() + low_half(context.read(instruction.scalar_address)), 0};
}

template <auto access>
[[gnu::noinline]] void transfer_any(Context& context, const MemoryInstruction& instruction) {
  instruction.transfer.run(context,
                           [&](const Request& request) { access(context, instruction, request); });
}

template <auto access, auto row_of>
Action memory_action(const MemoryInstruction& instruction) {
  const Transfer& transfer = instruction.transfer;
  const Operand data = transfer.request.access == Access::load ? transfer.result : transfer.data;
  return [data, instruction](Context& context) {
    const std::optional<Row> row = row_of(context, instruction);
    if (!row ||
        !move_scratch_rows(context, instruction.transfer.request, context.registers(data),
                           row->base, row->offset + instruction.offset, context.wave.exec())) {
      transfer_any<access>(context, instruction);
    }
  };
}

struct Segment {
  std::string_view name;
  Action (*action)(const MemoryInstruction&);
};

constexpr Segment segments[] = {{"global", memory_action<global, global_row>},
                                {"flat", memory_action<flat, flat_row>},
                                {"scratch", memory_action<scratch, scratch_row>},
                                {"buffer", memory_action<buffer, buffer_row>}};

// From the end of a mnemonic, such as "smin_x2" or "add_f64".
std::optional<Transfer> atomic_transfer(const Chip& chip, std::string_view name) {
  Type type = remove_type(name);
  if (type == Type{}) type = remove_suffix(name, "_x2") ? type_of<u64> : type_of<u32>;
  if (type == type_of<f32> && name == "add" && !chip.has(feature::atomic_denormals))
    name = "add_flushing";
  if (type == type_of<f16>) type = type_of<u32>;
  if (name.ends_with("min") || name.ends_with("max") || name == "fcmpswap") {
    if (remove_prefix(name, "s")) type.kind = Type::Kind::signed_integer;
    if (remove_prefix(name, "f")) type.kind = Type::Kind::floating;
    remove_prefix(name, "u");
  }
  const Atomic* atomic = find_atomic(name);
  if (atomic == nullptr) return std::nullopt;
  Transfer transfer;
  transfer.request = {
      .access = Access::atomic, .size = type.bits / 8U, .atomic = atomic, .type = type};
  return transfer;
}

std::optional<Transfer> transfer_named(const Chip& chip, std::string_view name) {
  if (remove_prefix(name, "load_")) return Transfer::of_data(Access::load, name);
  if (remove_prefix(name, "store_")) return Transfer::of_data(Access::store, name);
  return remove_prefix(name, "atomic_") ? atomic_transfer(chip, name) : std::nullopt;
}

void take_operands(Statement& statement, bool is_buffer, MemoryInstruction& instruction) {
  Transfer& transfer = instruction.transfer;
  const Access access = transfer.request.access;
  const bool returns =
      access == Access::load || (access == Access::atomic && statement.take_atomic_return());
  const unsigned words = transfer.request.words();
  if (is_buffer) {
    transfer.data = statement.take_operand();
    if (returns) transfer.result = transfer.data.part(0, words);
    instruction.vector_address = statement.take_operand();
    instruction.descriptor = statement.take_operand();
    if (instruction.descriptor.count != 4) throw Unsupported("it has no descriptor");
    statement.take_flag("offen");
  } else {
    if (returns) transfer.result = statement.take_operand();
    instruction.vector_address = statement.take_operand();
    if (access != Access::load) transfer.data = statement.take_operand();
  }
  if (statement.operands_left() != 0) instruction.scalar_address = statement.take_operand();
  if (access == Access::atomic && transfer.request.atomic->has_second) {
    transfer.second = transfer.data.part(words, words);
  }
}

}  // namespace

Action translate_vector_memory(Statement& statement) {
  const std::string_view name = statement.mnemonic();
  const std::size_t gap = name.find('_');
  const Segment* segment = find_named(segments, name.substr(0, gap));
  const auto transfer =
      segment != nullptr ? transfer_named(statement.chip(), name.substr(gap + 1)) : std::nullopt;
  if (!transfer) return {};

  MemoryInstruction instruction;
  instruction.transfer = *transfer;
  instruction.offset = statement.take_number("offset").value_or(0);
  take_operands(statement, segment->name == "buffer", instruction);
  statement.take_cache_policy();
  return segment->action(instruction);
}

}  // namespace isa
