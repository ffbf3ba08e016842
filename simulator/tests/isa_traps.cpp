// How a wave enters the trap handler.
#include "tests/isa_machine.h"

using namespace isa;
using namespace testing;

namespace {

void enable(Machine& machine, u32 exceptions) {
  machine.wave.mode |= exceptions << mode::exceptions_shift;
}

}  // namespace

TEST_CASE("a trap tells the handler its cause") {
  Machine machine;
  machine.processor.settings.debugging = true;
  machine.processor.settings.trap_memory = 0x1234;
  machine.run("s_cmp_eq_u32 0, 0\ns_trap 7");
  CHECK_EQ(machine.wave.pair(sgpr::ttmp0), u64{7} << 48 | (Machine::code + 4));
  CHECK_EQ(machine.wave.ttmp(11), 1U << 23);
  CHECK((machine.wave.ttmp(12) & status::scc) != 0);
  CHECK_EQ(machine.wave.ttmp(14), 0x1234);
}

TEST_CASE("the handler runs to its end and sends messages") {
  Machine machine;
  machine.place(Machine::handler, assemble("gfx906", R"(
    s_sendmsg sendmsg(MSG_GET_DOORBELL)
    s_mov_b32 m0, exec_lo
    s_sendmsg sendmsg(MSG_INTERRUPT)
    s_bitset1_b32 ttmp12, 13
    s_setreg_b32 hwreg(HW_REG_STATUS), ttmp12
    s_rfe_b64 ttmp[0:1])"));
  machine.load("s_trap 2");
  CHECK_EQ(machine.resume(1), 7);
  CHECK_EQ(machine.interrupts.at(0), Machine::doorbell_number);
  CHECK(machine.wave.halted());
  CHECK_EQ(machine.wave.pc, Machine::code);
  CHECK_EQ(machine.wave.status & status::priv, 0);
}

TEST_CASE("a single step traps after one instruction") {
  Machine machine;
  machine.wave.mode |= mode::debug;
  machine.run("s_mov_b32 s0, 0x1234\ns_mov_b32 s0, 0");
  CHECK_EQ(machine.wave.pair(sgpr::ttmp0), Machine::code + 8);
  CHECK_EQ(machine.wave.sgprs[0], 0x1234);
}

TEST_CASE("a breakpoint is seen once code is invalidated") {
  Machine machine;
  machine.load("spin: s_branch spin");
  machine.resume();
  machine.place(Machine::code, assemble("gfx906", "s_trap 7"));
  machine.resume();
  CHECK(machine.wave.halted());
}

TEST_CASE("an illegal instruction traps at its address") {
  for (const char* chip : {"gfx906", "gfx1030"}) {
    Machine machine(chip);
    machine.run("s_nop 0\n.long 0xffffffff");
    CHECK_EQ(machine.wave.trapsts, trapsts::illegal_instruction);
    CHECK_EQ(machine.trapped_pc(), Machine::code + 4);
  }
}

TEST_CASE("a page fault is reported once") {
  Machine machine;
  machine.wave.set_pair(0, Machine::unmapped);
  machine.run("v_lshlrev_b32 v0, 4, v0\nglobal_store_dword v0, v0, s[0:1]");
  CHECK_EQ(machine.wave.trapsts, trapsts::memory_violation | trapsts::xnack_error);
  CHECK_EQ(machine.faults.size(), 1);
  CHECK_EQ(machine.faults[0], Machine::unmapped);
}

TEST_CASE("an address in no aperture is no page fault") {
  Machine machine;
  machine.run("v_mov_b32 v1, 0x30000\nflat_load_dword v2, v[0:1]");
  CHECK_EQ(machine.wave.trapsts, trapsts::memory_violation);
  CHECK(machine.faults.empty());
}

TEST_CASE("a jump to nowhere faults and a missing handler halts") {
  Machine machine;
  machine.processor.settings.trap_handler = 0;
  machine.wave.set_pair(0, Machine::unmapped);
  machine.run("s_setpc_b64 s[0:1]");
  CHECK_EQ(machine.faults.at(0), Machine::unmapped);
  CHECK(machine.wave.halted());
}

TEST_CASE("a watch sees only its kind of access") {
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
  CHECK_EQ(machine.wave.trapsts, trapsts::address_watch[2]);
  CHECK_EQ(machine.trapped_pc(), Machine::code + 28);
  CHECK_EQ(machine.word(Machine::direct + 64), 64);
}

TEST_CASE("enabled exceptions trap for active lanes") {
  Machine machine;
  enable(machine, trapsts::divide_by_zero | trapsts::integer_divide_by_zero | trapsts::overflow);
  machine.wave.mode &= ~mode::dx10_clamp;
  machine.run("v_cvt_f32_u32 v0, v0\nv_rcp_iflag_f32 v1, v0");
  CHECK_EQ(machine.wave.trapsts, trapsts::integer_divide_by_zero);
  machine.run("v_rcp_f32 v1, v0");
  CHECK((machine.wave.trapsts & trapsts::divide_by_zero) != 0);
  CHECK(machine.wave.halted());
  machine.run("v_mul_f32 v1, 0x7f000000, v0");
  CHECK((machine.wave.trapsts & trapsts::overflow) != 0);
  machine.run("s_mov_b64 exec, 2\nv_rcp_f32 v1, v0");
  CHECK(machine.wave.ended);
}

TEST_CASE("DX10_CLAMP silences an enabled exception") {
  Machine machine;
  enable(machine, trapsts::divide_by_zero);
  machine.wave.mode |= mode::dx10_clamp;
  machine.run("v_rcp_f32 v1, 0");
  CHECK(machine.wave.ended);
}
