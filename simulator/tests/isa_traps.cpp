// How a wave enters the trap handler.
#include "tests/harness.h"
#include "tests/isa_machine.h"

using namespace isa;
using namespace testing;

namespace {

void enable(Machine& machine, u32 exceptions) {
  machine.wave.mode |= exceptions << mode::exceptions_shift;
}

}  // namespace

TEST(a_trap_tells_the_handler_its_cause) {
  Machine machine;
  machine.processor.settings.debugging = true;
  machine.processor.settings.trap_memory = 0x1234;
  machine.run("s_cmp_eq_u32 0, 0\ns_trap 7");
  CHECK_EQUAL(machine.wave.pair(sgpr::ttmp0), u64{7} << 48 | (Machine::code + 4));
  CHECK_EQUAL(machine.wave.ttmp(11), 1U << 23);
  CHECK((machine.wave.ttmp(12) & status::scc) != 0);
  CHECK_EQUAL(machine.wave.ttmp(14), 0x1234);
}

TEST(the_handler_runs_to_its_end_and_sends_messages) {
  Machine machine;
  machine.place(Machine::handler, assemble(Chip::gfx906, R"(
    s_sendmsg sendmsg(MSG_GET_DOORBELL)
    s_mov_b32 m0, exec_lo
    s_sendmsg sendmsg(MSG_INTERRUPT)
    s_bitset1_b32 ttmp12, 13
    s_setreg_b32 hwreg(HW_REG_STATUS), ttmp12
    s_rfe_b64 ttmp[0:1])"));
  machine.load("s_trap 2");
  CHECK_EQUAL(machine.resume(1), 7);
  CHECK_EQUAL(machine.interrupts.at(0), Machine::doorbell_number);
  CHECK(machine.wave.halted());
  CHECK_EQUAL(machine.wave.pc, Machine::code);
  CHECK_EQUAL(machine.wave.status & status::priv, 0);
}

TEST(a_single_step_traps_after_one_instruction) {
  Machine machine;
  machine.wave.mode |= mode::debug;
  machine.run("s_mov_b32 s0, 0x1234\ns_mov_b32 s0, 0");
  CHECK_EQUAL(machine.wave.pair(sgpr::ttmp0), Machine::code + 8);
  CHECK_EQUAL(machine.wave.sgprs[0], 0x1234);
}

TEST(a_breakpoint_is_seen_once_code_is_invalidated) {
  Machine machine;
  machine.load("spin: s_branch spin");
  machine.resume();
  machine.place(Machine::code, assemble(Chip::gfx906, "s_trap 7"));
  machine.resume();
  CHECK(machine.wave.halted());
}

TEST(an_illegal_instruction_traps_at_its_address) {
  for (const Chip chip : {Chip::gfx906, Chip::gfx1030}) {
    Machine machine(chip);
    machine.run("s_nop 0\n.long 0xffffffff");
    CHECK_EQUAL(machine.wave.trapsts, trapsts::illegal_instruction);
    CHECK_EQUAL(machine.trapped_pc(), Machine::code + 4);
  }
}

TEST(a_page_fault_is_reported_once) {
  Machine machine;
  machine.wave.set_pair(0, Machine::unmapped);
  machine.run("v_lshlrev_b32 v0, 4, v0\nglobal_store_dword v0, v0, s[0:1]");
  CHECK_EQUAL(machine.wave.trapsts, trapsts::memory_violation | trapsts::xnack_error);
  CHECK_EQUAL(machine.faults.size(), 1);
  CHECK_EQUAL(machine.faults[0], Machine::unmapped);
}

TEST(an_address_in_no_aperture_is_no_page_fault) {
  Machine machine;
  machine.run("v_mov_b32 v1, 0x30000\nflat_load_dword v2, v[0:1]");
  CHECK_EQUAL(machine.wave.trapsts, trapsts::memory_violation);
  CHECK(machine.faults.empty());
}

TEST(a_jump_to_nowhere_faults_and_a_missing_handler_halts) {
  Machine machine;
  machine.processor.settings.trap_handler = 0;
  machine.wave.set_pair(0, Machine::unmapped);
  machine.run("s_setpc_b64 s[0:1]");
  CHECK_EQUAL(machine.faults.at(0), Machine::unmapped);
  CHECK(machine.wave.halted());
}

TEST(a_watch_sees_only_its_kind_of_access) {
  Machine machine;
  machine.processor.settings.watches[2] = {Machine::direct + 64, ~u64{63},
                                           AddressWatch::Mode::not_read};
  enable(machine, trapsts::address_watch[0]);
  machine.wave.set_pair(0, Machine::direct);
  machine.run(R"(
    v_lshlrev_b32 v0, 2, v0
    global_load_dword v1, v0, s[0:1]
    global_store_dword v0, v0, s[0:1] offset:128
    global_store_dword v0, v0, s[0:1])");
  CHECK_EQUAL(machine.wave.trapsts, trapsts::address_watch[2]);
  CHECK_EQUAL(machine.trapped_pc(), Machine::code + 28);
  CHECK_EQUAL(machine.word(Machine::direct + 64), 64);
}

TEST(enabled_exceptions_trap_for_active_lanes) {
  Machine machine;
  enable(machine, trapsts::divide_by_zero | trapsts::integer_divide_by_zero | trapsts::overflow);
  machine.run("v_cvt_f32_u32 v0, v0\nv_rcp_iflag_f32 v1, v0");
  CHECK_EQUAL(machine.wave.trapsts, trapsts::integer_divide_by_zero);
  machine.run("v_rcp_f32 v1, v0");
  CHECK((machine.wave.trapsts & trapsts::divide_by_zero) != 0);
  CHECK(machine.wave.halted());
  machine.run("v_mul_f32 v1, 0x7f000000, v0");
  CHECK((machine.wave.trapsts & trapsts::overflow) != 0);
  machine.run("s_mov_b64 exec, 2\nv_rcp_f32 v1, v0");
  CHECK(machine.wave.ended);
}
