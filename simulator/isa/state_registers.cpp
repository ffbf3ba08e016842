#include "isa/state_registers.h"

namespace isa {
namespace {

// Where some bits of one of gfx12's registers are in a Wave, which has gfx11's layout.
struct Alias {
  StateRegister name;
  unsigned first;
  u32 Wave::*stored_in;
  Field stored;
};

// From gfx12_architecture_t in rocdbgapi's architecture.cpp.
constexpr Alias gfx12_aliases[] = {
    {StateRegister::mode, 0, &Wave::mode, {0, 8}},                // FP_ROUND and FP_DENORM
    {StateRegister::mode, 23, &Wave::mode, {23}},                 // FP16_OVFL
    {StateRegister::trap_ctrl, 0, &Wave::mode, {12, 8}},          // The exceptions that are enabled
    {StateRegister::trap_ctrl, 8, &Wave::mode, {21}},             // WAVE_END
    {StateRegister::trap_ctrl, 9, &Wave::mode, {11}},             // TRAP_AFTER_INST
    {StateRegister::state_priv, 2, &Wave::status, {30}},          // BARRIER_COMPLETE
    {StateRegister::state_priv, 9, &Wave::status, {0, 5}},        // SCC, SYS_PRIO and USER_PRIO
    {StateRegister::state_priv, 14, &Wave::status, {13}},         // HALT
    {StateRegister::excp_flag_user, 0, &Wave::trapsts, {0, 7}},   // The ALU's exceptions
    {StateRegister::excp_flag_priv, 0, &Wave::trapsts, {7}},      // ADDR_WATCH0
    {StateRegister::excp_flag_priv, 1, &Wave::trapsts, {12, 3}},  // ADDR_WATCH1 to 3
    {StateRegister::excp_flag_priv, 4, &Wave::trapsts, {8}},      // MEMVIOL
    {StateRegister::excp_flag_priv, 6, &Wave::trapsts, {11}},     // ILLEGAL_INST
    {StateRegister::excp_flag_priv, 11, &Wave::trapsts, {20}},    // TRAP_AFTER_INST
    {StateRegister::excp_flag_priv, 12, &Wave::trapsts, {28}},    // XNACK_ERROR
};

u32 read_gfx12(const Wave& wave, StateRegister name) {
  if (name == StateRegister::status) {
    using namespace status;
    constexpr Field wave64{29};
    return (wave.read_status() & (priv | trap_enabled | execz | vccz | valid)) |
           wave64.with(wave.lanes == 64);
  }
  u32 value = 0;
  for (const Alias& alias : gfx12_aliases) {
    if (alias.name == name) value |= alias.stored.of(wave.*alias.stored_in) << alias.first;
  }
  return value;
}

void write_gfx12(Wave& wave, StateRegister name, u32 value) {
  for (const Alias& alias : gfx12_aliases) {
    if (alias.name != name) continue;
    u32& stored = wave.*alias.stored_in;
    stored = (stored & ~alias.stored.with(~0U)) | alias.stored.with(value >> alias.first);
  }
}

}  // namespace

bool splits_state_registers(const Chip& chip) {
  switch (chip.generation) {
    case Generation::gfx9:
    case Generation::gfx10:
    case Generation::gfx11:
      return false;
    case Generation::gfx12:
      break;
  }
  return true;
}

u32 read_state(const Chip& chip, const Wave& wave, StateRegister name) {
  if (splits_state_registers(chip)) return read_gfx12(wave, name);
  if (name == StateRegister::status) return wave.read_status();
  return name == StateRegister::mode ? wave.mode : wave.trapsts;
}

void write_state(const Chip& chip, Wave& wave, StateRegister name, u32 value) {
  if (splits_state_registers(chip)) {
    write_gfx12(wave, name, value);
  } else if (name == StateRegister::status) {
    // rocdbgapi sets this read-only bit when it steps over MSG_DEALLOC_VGPRS, and could not read
    // a save area that had it.
    wave.status = value & ~status::no_vgprs;
  } else {
    (name == StateRegister::mode ? wave.mode : wave.trapsts) = value;
  }
}

}  // namespace isa
