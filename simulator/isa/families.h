// The families of instructions. Each turns the statements that it knows into actions.
#pragma once

#include <functional>

#include "isa/context.h"
#include "isa/statement.h"
#include "isa/table.h"
#include "isa/unsupported.h"

namespace isa {

// Carries an instruction out. The wave's pc is already that of the next one.
using Action = std::function<void(Context&)>;

// Each returns an empty action for a mnemonic of another family, and then has taken nothing.
Action translate_control(Statement& statement);
Action translate_hardware_register(Statement& statement);
Action translate_scalar_alu(Statement& statement);
Action translate_scalar_memory(Statement& statement);
Action translate_vector_alu(Statement& statement);
Action translate_cross_lane(Statement& statement);
Action translate_vector_memory(Statement& statement);
Action translate_lds(Statement& statement);

}  // namespace isa
