// The part of a memory instruction that does not depend on its address: what moves, and where to.
#pragma once

#include <optional>

#include "isa/address_spaces.h"

namespace isa {

struct Transfer {
  // A load or store, from the end of its mnemonic, such as "dwordx2", "sbyte" or "u16_d16_hi".
  static std::optional<Transfer> of_data(Access access, std::string_view name);

  // Calls `access` with the request, to carry it out for the active lanes at their addresses.
  template <class Function>
  void run(Context& context, Function access) const {
    std::array<VectorRegister, 2> staging;
    const Request prepared = prepare(context, staging.data());
    access(prepared);
    if (prepared.data == staging.data() && !result.is_none()) finish(context, staging.data());
  }

  Request request;  // Without its registers.
  Operand result;   // Of a load, or of an atomic that returns the old value.
  Operand data;     // Of a store or an atomic.
  Operand second;
  bool sign_extend = false;
  bool one_half = false;  // Only half of the register is used, and the other is kept.
  bool high_half = false;

 private:
  Request prepare(Context& context, VectorRegister* staging) const;
  void finish(Context& context, const VectorRegister* staging) const;
};

}  // namespace isa
