// The hardware registers that hold a wave's state, as each generation lays them out.
#pragma once

#include "isa/chip.h"
#include "isa/wave.h"

namespace isa {

// gfx12 splits STATUS, MODE and TRAPSTS, and has the last four in place of TRAPSTS.
enum class StateRegister : u8 {
  mode,
  status,
  trapsts,
  state_priv,
  trap_ctrl,
  excp_flag_priv,
  excp_flag_user
};

bool splits_state_registers(const Chip& chip);

u32 read_state(const Chip& chip, const Wave& wave, StateRegister name);

// Sets every bit that the wave stores, as restoring it from the save area does.
void write_state(const Chip& chip, Wave& wave, StateRegister name, u32 value);

}  // namespace isa
