// Instructions that read and write a wave's hardware registers, and the clocks.
#include <ctime>

#include "isa/instruction.h"
#include "isa/state_registers.h"

namespace isa {
namespace {

// SCC, the priorities, HALT and SKIP_EXPORT, which only the trap handler may write.
constexpr u32 writable_status = 0x1f | status::halt | status::skip_export;

constexpr unsigned cycles_bits = 20;
constexpr unsigned aperture_shift = 48;
constexpr unsigned nanoseconds_per_real_time_tick = 10;

// Timing is not modelled: a cycle is a nanosecond of the host's.
u64 nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<u64>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

template <StateRegister name>
u32 read_state_of(const Context& context) {
  return read_state(context.chip, context.wave, name);
}

template <StateRegister name>
void write_state_of(Context& context, u32 value) {
  write_state(context.chip, context.wave, name, value);
}

// Outside the trap handler, a write is ignored.
template <StateRegister name, u32 writable = ~0U>
void write_privileged(Context& context, u32 value) {
  if ((context.wave.status & status::priv) == 0) return;
  write_state_of<name>(context, (read_state_of<name>(context) & ~writable) | (value & writable));
}

u32 read_apertures(const Context& context) {
  return context.settings.lds_aperture >> aperture_shift << 16 |
         context.settings.scratch_aperture >> aperture_shift;
}

template <unsigned shift>
u32 read_flat_scratch(const Context& context) {
  return low_half(context.wave.flat_scratch >> shift);
}

template <unsigned shift>
void write_flat_scratch(Context& context, u32 value) {
  u64& base = context.wave.flat_scratch;
  base = (base & ~(low_bits(32) << shift)) | u64{value} << shift;
}

u32 read_hardware_id(const Context& context) { return context.wave.hardware_id; }
u32 read_zero(const Context& /*context*/) { return 0; }

// No instruction is ever outstanding, or to be replayed.
void write_instruction_buffer(Context& /*context*/, u32 value) {
  if (value != 0) throw Unsupported("it asks for a replay");
}

struct HardwareRegister {
  unsigned id;
  Generation first, last;
  u32 (*read)(const Context&);
  void (*write)(Context&, u32) = nullptr;
};

// Numbered as Hwreg::Id in LLVM's SIDefines.h, for the generations in its AMDGPUAsmUtils.cpp.
const HardwareRegister* find_register(const Chip& chip, unsigned id) {
  using enum Generation;
  using State = StateRegister;
  static constexpr HardwareRegister registers[] = {
      {1, gfx9, gfx12, read_state_of<State::mode>, write_state_of<State::mode>},
      {2, gfx9, gfx12, read_state_of<State::status>,
       write_privileged<State::status, writable_status>},
      {3, gfx9, gfx11, read_state_of<State::trapsts>, write_state_of<State::trapsts>},
      {4, gfx9, gfx9, read_hardware_id},
      {4, gfx12, gfx12, read_state_of<State::state_priv>, write_privileged<State::state_priv>},
      {7, gfx9, gfx12, read_zero, write_instruction_buffer},
      {15, gfx9, gfx11, read_apertures},
      {17, gfx12, gfx12, read_state_of<State::excp_flag_priv>,
       write_privileged<State::excp_flag_priv>},
      {18, gfx12, gfx12, read_state_of<State::excp_flag_user>,
       write_state_of<State::excp_flag_user>},
      {19, gfx12, gfx12, read_state_of<State::trap_ctrl>, write_privileged<State::trap_ctrl>},
      {20, gfx9, gfx9, read_zero},  // XCC_ID
      {20, gfx10, gfx12, read_flat_scratch<0>, write_flat_scratch<0>},
      {21, gfx10, gfx12, read_flat_scratch<32>, write_flat_scratch<32>},
      {23, gfx10, gfx12, read_hardware_id},
      {29, gfx10, gfx11,
       [](const Context&) { return low_half(nanoseconds() & low_bits(cycles_bits)); }},
      {29, gfx12, gfx12, [](const Context&) { return low_half(nanoseconds()); }},
      {30, gfx12, gfx12, [](const Context&) { return high_half(nanoseconds()); }},
  };
  for (const HardwareRegister& row : registers) {
    if (row.id == id && row.first <= chip.generation && chip.generation <= row.last) return &row;
  }
  throw Unsupported("its hardware register is unknown");
}

// Some bits of a hardware register.
struct RegisterField {
  const HardwareRegister* whole;
  Field bits;

  // As s_getreg and s_setreg encode them.
  static RegisterField take(Statement& statement) {
    constexpr Field id{0, 6}, first{6, 5}, width_less_one{11, 5};
    const u16 immediate = statement.take_immediate();
    return {find_register(statement.chip(), id.of(immediate)),
            {first.of(immediate), width_less_one.of(immediate) + 1}};
  }
};

Action writer(RegisterField field, const Operand& source) {
  if (field.whole->write == nullptr) throw Unsupported("its hardware register cannot be written");
  return [field, source](Context& context) {
    const u32 kept = field.whole->read(context) & ~field.bits.with(~0U);
    field.whole->write(context, kept | field.bits.with(context.read(source)));
  };
}

// Its message is in place of a source operand, numbered as SendMsg::Id in LLVM's SIDefines.h.
Action translate_returning_message(Statement& statement) {
  constexpr u8 get_doorbell = 128, get_real_time = 131;
  const Operand destination = statement.take_operand();
  const auto message = static_cast<u8>(statement.take_immediate());
  if (message != get_doorbell && message != get_real_time)
    throw Unsupported("its message is unknown");
  return [=](Context& context) {
    context.write(destination, message == get_doorbell
                                   ? context.listener.doorbell()
                                   : nanoseconds() / nanoseconds_per_real_time_tick);
  };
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
    return [destination, field = RegisterField::take(statement)](Context& context) {
      context.write(destination, field.bits.of(field.whole->read(context)));
    };
  }
  if (name == "s_setreg_b32" || name == "s_setreg_imm32_b32") {
    const RegisterField field = RegisterField::take(statement);
    return writer(field, statement.take_operand());
  }
  if (name == "s_round_mode" || name == "s_denorm_mode") {
    constexpr unsigned mode_id = 1;
    const unsigned shift = name == "s_round_mode" ? mode::round_shift : mode::denormal_shift;
    return writer({find_register(statement.chip(), mode_id), {shift, 4}},
                  Operand::constant(statement.take_immediate()));
  }
  if (name.starts_with("s_sendmsg_rtn_")) return translate_returning_message(statement);
  if (name == "s_memtime" || name == "s_memrealtime") {
    const unsigned tick = name == "s_memtime" ? 1 : nanoseconds_per_real_time_tick;
    return [tick, destination = statement.take_operand()](Context& context) {
      context.write(destination, nanoseconds() / tick);
    };
  }
  return translate_register_indexing(statement);
}

}  // namespace isa
