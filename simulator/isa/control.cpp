// Program control: branches, calls, traps, barriers, messages and waits.
#include "isa/instruction.h"

namespace isa {

// Every instruction is complete before the next begins, and there are no caches.
bool does_nothing(std::string_view mnemonic) {
  for (const std::string_view start : {"s_nop",
                                       "v_nop",
                                       "s_wait",
                                       "s_delay_alu",
                                       "s_clause",
                                       "s_inst_prefetch",
                                       "s_set_inst_prefetch",
                                       "s_prefetch_",
                                       "s_setprio",
                                       "s_wakeup",
                                       "s_version",
                                       "s_icache_inv",
                                       "s_dcache_",
                                       "s_gl1_inv",
                                       "s_incperflevel",
                                       "s_decperflevel",
                                       "s_ttracedata",
                                       "buffer_wb",
                                       "buffer_inv",
                                       "buffer_gl0_inv",
                                       "buffer_gl1_inv",
                                       "global_wb",
                                       "global_inv"}) {
    if (mnemonic.starts_with(start)) return true;
  }
  return false;
}

namespace {

struct Branch {
  std::string_view name;
  bool (*taken)(const Wave&);
};

constexpr Branch branches[] = {
    {"s_branch", [](const Wave&) { return true; }},
    {"s_cbranch_scc0", [](const Wave& wave) { return !wave.scc(); }},
    {"s_cbranch_scc1", [](const Wave& wave) { return wave.scc(); }},
    {"s_cbranch_vccz", [](const Wave& wave) { return wave.vcc() == 0; }},
    {"s_cbranch_vccnz", [](const Wave& wave) { return wave.vcc() != 0; }},
    {"s_cbranch_execz", [](const Wave& wave) { return wave.exec() == 0; }},
    {"s_cbranch_execnz", [](const Wave& wave) { return wave.exec() != 0; }},
};

u64 take_distance(Statement& statement) {
  return sign_extend(statement.take_immediate(), 16) * word_size;
}

u64 as_pc(u64 address) { return address & low_bits(pc_bits) & ~u64{word_size - 1}; }

Action translate_jump(Statement& statement) {
  const std::string_view name = statement.mnemonic();
  if (const Branch* branch = find_named(branches, name)) {
    return [taken = branch->taken, distance = take_distance(statement)](Context& context) {
      if (taken(context.wave)) context.wave.pc += distance;
    };
  }
  if (name == "s_getpc_b64" || name == "s_call_b64") {
    const Operand link = statement.take_operand();
    const u64 distance = name == "s_call_b64" ? take_distance(statement) : 0;
    return [link, distance](Context& context) {
      context.write(link, context.wave.pc);
      context.wave.pc += distance;
    };
  }
  if (name == "s_setpc_b64" || name == "s_swappc_b64" || name == "s_rfe_b64") {
    const Operand link = name == "s_swappc_b64" ? statement.take_operand() : Operand{};
    const Operand target = statement.take_operand(type_of<u64>);
    const u32 cleared = name == "s_rfe_b64" ? status::priv : 0;
    return [link, target, cleared](Context& context) {
      const u64 next = context.wave.pc;
      context.wave.pc = as_pc(context.read(target));
      context.write(link, next);
      context.wave.status &= ~cleared;
    };
  }
  return {};
}

void signal_barrier(Context& context) { context.wave.signalled_barrier = true; }

void wait_for_barrier(Context& context) {
  u32& bits = context.wave.status;
  bits = (bits & status::barrier_complete) != 0 ? bits & ~status::barrier_complete
                                                : bits | status::in_barrier;
}

// gfx12 splits a barrier in two, so that a wave may work between its arrival and its wait.
Action translate_barrier(Statement& statement) {
  constexpr u16 work_group_barrier = 0xffff;
  const std::string_view name = statement.mnemonic();
  if (name == "s_barrier") {
    return [](Context& context) {
      signal_barrier(context);
      wait_for_barrier(context);
    };
  }
  const bool waits = name == "s_barrier_wait";
  if (!waits && name != "s_barrier_signal") return {};
  const u16 barrier = waits ? statement.take_immediate() : statement.take_operand().value;
  if (barrier != work_group_barrier)
    throw Unsupported("it names a barrier other than the work-group's");
  return waits ? wait_for_barrier : signal_barrier;
}

Action translate_message(const Chip& chip, u16 message) {
  // Numbered as SendMsg::Id in LLVM's SIDefines.h.
  constexpr u16 interrupt = 1;
  constexpr u16 dealloc_vgprs = 3;
  constexpr u16 get_doorbell = 10;
  // Only s_endpgm may follow, so the wave keeps its registers until then.
  if (message == dealloc_vgprs && chip.has(feature::dealloc_message)) return [](Context&) {};
  if (message == interrupt) {
    return [](Context& context) {
      context.listener.interrupt(context.wave, context.wave.sgprs[sgpr::m0]);
    };
  }
  if (message == get_doorbell) {
    return [](Context& context) { context.wave.sgprs[sgpr::exec] = context.listener.doorbell(); };
  }
  throw Unsupported("its message is unknown");
}

}  // namespace

Action translate_control(Statement& statement) {
  const std::string_view name = statement.mnemonic();
  if (does_nothing(name)) {
    statement.take_everything();
    return [](Context&) {};
  }
  if (name == "s_endpgm") {
    statement.take_everything();
    return [](Context& context) { context.wave.ended = true; };
  }
  if (name.starts_with("s_barrier")) return translate_barrier(statement);
  if (name == "s_sleep" || name == "s_sleep_var") {
    statement.take_immediate();
    return [](Context& context) { context.sleeping = true; };
  }
  if (name == "s_sethalt") {
    return [halt = bit(statement.take_immediate(), 0) ? status::halt : 0](Context& context) {
      context.wave.status = (context.wave.status & ~status::halt) | halt;
    };
  }
  if (name == "s_trap") {
    return [id = static_cast<u8>(statement.take_immediate())](Context& context) {
      if ((context.wave.status & status::priv) != 0) throw Unsupported("it is in the trap handler");
      context.enter_trap(id, context.wave.pc - word_size);
    };
  }
  if (name == "s_sendmsg") return translate_message(statement.chip(), statement.take_immediate());
  return translate_jump(statement);
}

}  // namespace isa
