// Instructions that read and write a wave's hardware registers, and the clocks.
#include <ctime>

#include "isa/instruction.h"

namespace isa {
namespace {

// Numbered as Hwreg::Id in LLVM's SIDefines.h.
enum class Register : u8 {
  mode = 1,
  status = 2,
  trapsts = 3,
  hardware_id = 4,
  instruction_buffer = 7,
  apertures = 15,
  flat_scratch_low = 20,
  flat_scratch_high = 21,
  gfx10_hardware_id = 23,
  cycles = 29,
};

// SCC, the priorities and HALT, which only the trap handler may write.
constexpr u32 writable_status = 0x1f | status::halt;

constexpr unsigned cycles_bits = 20;
constexpr unsigned aperture_shift = 48;
constexpr unsigned nanoseconds_per_real_time_tick = 10;

// Timing is not modelled: a cycle is a nanosecond of the host's.
u64 nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<u64>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

// Some bits of a hardware register, as s_getreg and s_setreg encode them.
struct RegisterField {
  Register id;
  unsigned shift;
  unsigned bits;

  static RegisterField from(u16 immediate) {
    return {static_cast<Register>(immediate & 63), immediate >> 6U & 31U, (immediate >> 11U) + 1U};
  }
};

u32 read_register(const Context& context, Register id) {
  const Wave& wave = context.wave;
  switch (id) {
    case Register::mode:
      return wave.mode;
    case Register::status:
      return wave.read_status();
    case Register::trapsts:
      return wave.trapsts;
    case Register::hardware_id:
    case Register::gfx10_hardware_id:
      return wave.hardware_id;
    case Register::instruction_buffer:
      return 0;  // No instruction is ever outstanding, or to be replayed.
    case Register::apertures:
      return context.settings.lds_aperture >> aperture_shift << 16 |
             context.settings.scratch_aperture >> aperture_shift;
    case Register::flat_scratch_low:
      return static_cast<u32>(wave.flat_scratch);
    case Register::flat_scratch_high:
      return wave.flat_scratch >> 32;
    case Register::cycles:
      return nanoseconds() & low_bits(cycles_bits);
  }
  throw Unsupported("its hardware register is unknown");
}

void write_register(Wave& wave, Register id, u32 value) {
  switch (id) {
    case Register::mode:
      wave.mode = value;
      break;
    case Register::status:
      if ((wave.status & status::priv) == 0) break;
      wave.status = (wave.status & ~writable_status) | (value & writable_status);
      break;
    case Register::trapsts:
      wave.trapsts = value;
      break;
    case Register::instruction_buffer:
      if (value != 0) throw Unsupported("it asks for a replay");
      break;
    case Register::flat_scratch_low:
      wave.flat_scratch = join(value, wave.flat_scratch >> 32);
      break;
    case Register::flat_scratch_high:
      wave.flat_scratch = join(static_cast<u32>(wave.flat_scratch), value);
      break;
    default:
      throw Unsupported("its hardware register cannot be written");
  }
}

void write_field(Context& context, RegisterField field, u64 value) {
  const u64 mask = low_bits(field.bits) << field.shift;
  const u64 kept = read_register(context, field.id) & ~mask;
  write_register(context.wave, field.id, static_cast<u32>(kept | (value << field.shift & mask)));
}

Action writer(RegisterField field, const Operand& source) {
  return [field, source](Context& context) { write_field(context, field, context.read(source)); };
}

// On gfx9, m0 holds an index that is added to the numbers of vector registers, and says to which.
Action translate_register_indexing(Statement& statement) {
  if (statement.mnemonic() == "s_set_gpr_idx_off") {
    return [](Context& context) { context.wave.mode &= ~mode::gpr_index; };
  }
  if (statement.mnemonic() != "s_set_gpr_idx_on") return {};
  const Operand index = statement.take_operand();
  const u32 operands = statement.take_immediate() >> 8U & 15U;
  return [index, operands](Context& context) {
    u32& m0 = context.wave.sgprs[sgpr::m0];
    m0 = (m0 & ~0xf0ffU) | operands << 12 | (context.read(index) & 0xff);
    context.wave.mode |= mode::gpr_index;
  };
}

}  // namespace

Action translate_hardware_register(Statement& statement) {
  const std::string_view name = statement.mnemonic();
  if (name == "s_getreg_b32") {
    const Operand destination = statement.take_operand();
    return
        [destination, field = RegisterField::from(statement.take_immediate())](Context& context) {
          context.write(destination,
                        read_register(context, field.id) >> field.shift & low_bits(field.bits));
        };
  }
  if (name == "s_setreg_b32" || name == "s_setreg_imm32_b32") {
    const RegisterField field = RegisterField::from(statement.take_immediate());
    return writer(field, statement.take_operand());
  }
  if (name == "s_round_mode" || name == "s_denorm_mode") {
    const unsigned shift = name == "s_round_mode" ? mode::round_shift : mode::denormal_shift;
    return writer({Register::mode, shift, 4}, Operand::constant(statement.take_immediate()));
  }
  if (name == "s_memtime" || name == "s_memrealtime") {
    const unsigned tick = name == "s_memtime" ? 1 : nanoseconds_per_real_time_tick;
    return [tick, destination = statement.take_operand()](Context& context) {
      context.write(destination, nanoseconds() / tick);
    };
  }
  return translate_register_indexing(statement);
}

}  // namespace isa
