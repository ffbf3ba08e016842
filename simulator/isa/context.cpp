#include "isa/context.h"

#include "isa/state_registers.h"

namespace isa {
namespace {

// What the hardware and amdkfd's first-level trap handler leave in the ttmps for the runtime's:
// "ABI between first and second level trap handler" in rocr-runtime's trap_handler.s.
constexpr Field trap_id{16, 8}, gfx12_trap_id{28, 4};  // In ttmp1, above the pc.
constexpr u32 debugging_flag = 1U << 23;
constexpr unsigned status_ttmp = 12;
constexpr unsigned trap_memory_ttmp = 14;

Operand as_mask(const Operand& operand, const Wave& wave) {
  const Operand mask = operand.part(0, wave.lanes / 32);
  if (mask.number + mask.count > sgpr::count) throw Unsupported("its lane mask has no high half");
  return mask;
}

}  // namespace

u64 Context::read_special(const Operand& operand) const {
  switch (operand.kind) {
    case Operand::Kind::lds_base:
      return settings.lds_aperture;
    case Operand::Kind::lds_limit:
      return settings.lds_aperture | low_bits(32);
    case Operand::Kind::scratch_base:
      return settings.scratch_aperture;
    case Operand::Kind::scratch_limit:
      return settings.scratch_aperture | low_bits(32);
    case Operand::Kind::scc:
      return wave.scc() ? 1 : 0;
    case Operand::Kind::vccz:
      return wave.vcc() == 0 ? 1 : 0;
    case Operand::Kind::execz:
      return wave.exec() == 0 ? 1 : 0;
    default:
      throw Unsupported("it has a vector register where a scalar is expected");
  }
}

LaneMask Context::read_mask(const Operand& operand) const {
  return read(as_mask(operand, wave)) & wave.all_lanes();
}

void Context::write_mask(const Operand& operand, LaneMask mask) {
  write(as_mask(operand, wave), mask);
}

void Context::enter_trap(u8 id, u64 pc) {
  const bool split = splits_state_registers(chip);
  wave.set_pair(sgpr::ttmp0, pc & low_bits(pc_bits));
  wave.ttmp(1) |= (split ? gfx12_trap_id : trap_id).with(id);
  u32& flags = wave.ttmp(chip.has(feature::xccs) ? 13 : 11);
  flags = (flags & ~debugging_flag) | (settings.debugging ? debugging_flag : 0);
  wave.status |= status::priv;
  wave.ttmp(status_ttmp) =
      read_state(chip, wave, split ? StateRegister::state_priv : StateRegister::status);
  wave.set_pair(sgpr::ttmp0 + trap_memory_ttmp, settings.trap_memory);
  wave.pc = settings.trap_handler;
}

void Context::refuse_destination() { throw Unsupported("its destination cannot be written"); }

void Context::refuse_registers() {
  throw Unsupported("it uses a vector register that its kernel did not ask for");
}

}  // namespace isa
