// What an instruction works on while its wave runs.
#pragma once

#include "isa/chip.h"
#include "isa/global_memory.h"
#include "isa/host.h"
#include "isa/lanes.h"
#include "isa/operand.h"
#include "isa/wave.h"

namespace isa {

struct Context {
  Context(const Chip& model, Wave& running, const Settings& process, Memory& host, Listener& queue)
      : chip(model),
        wave(running),
        settings(process),
        listener(queue),
        memory(host, queue, process, running, raised) {}

  // The value of an operand that all lanes share.
  [[nodiscard]] u64 read(const Operand& operand) const {
    if (operand.kind == Operand::Kind::constant || operand.is_none()) return operand.value;
    if (operand.kind != Operand::Kind::scalar) return read_special(operand);
    return operand.count == 1 ? wave.sgprs[operand.number] : wave.pair(operand.number);
  }
  void write(const Operand& operand, u64 value) {
    if (operand.kind != Operand::Kind::scalar) {
      if (!operand.is_none()) refuse_destination();
    } else if (operand.count == 1) {
      wave.sgprs[operand.number] = static_cast<u32>(value);
    } else {
      wave.set_pair(operand.number, value);
    }
  }

  // A lane mask takes one register or two as the wave's size says, whatever the text says: LLVM
  // cannot tell the size from the code.
  [[nodiscard]] LaneMask read_mask(const Operand& operand) const;
  void write_mask(const Operand& operand, LaneMask mask);

  [[nodiscard]] std::vector<VectorRegister>& file_of(const Operand& operand) const {
    return operand.kind == Operand::Kind::accumulator ? wave.agprs : wave.vgprs;
  }

  // The first of an operand's vector registers.
  [[nodiscard]] VectorRegister* registers(const Operand& operand) const {
    std::vector<VectorRegister>& file = file_of(operand);
    if (!operand.has_lanes() || operand.number + operand.count > file.size()) refuse_registers();
    return &file[operand.number];
  }

  // Enters the trap handler, which is to return to `pc`. An exception has the id 0.
  void enter_trap(u8 id, u64 pc);

  const Chip& chip;
  Wave& wave;
  const Settings& settings;
  Listener& listener;
  u32 raised = 0;  // Bits of TRAPSTS for which the wave traps after this instruction.
  bool sleeping = false;
  GlobalMemory memory;

 private:
  [[nodiscard]] u64 read_special(const Operand& operand) const;
  [[noreturn]] static void refuse_destination();
  [[noreturn]] static void refuse_registers();
};

}  // namespace isa
