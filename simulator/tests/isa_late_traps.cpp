// Where a wave traps when it has a seed.
#include <set>

#include "tests/isa_machine.h"

namespace late_traps_test {

using namespace isa;
using namespace testing;
using Offsets = std::set<u64>;

constexpr u64 lost = ~u64{0};
constexpr const char* padding = "\n.rept 20\ns_nop 0\n.endr";

// The offsets in a program at which 200 seeds trap. s[0:1] points to watched memory.
Offsets trap_offsets(Machine& machine, const std::string& source) {
  machine.processor.settings.watches[0] = {Machine::direct, ~u64{63}, AddressWatch::Mode::all};
  machine.wave.mode &= ~mode::dx10_clamp;
  machine.wave.mode |= (trapsts::address_watch[0] | trapsts::divide_by_zero)
                       << mode::exceptions_shift;
  machine.wave.set_pair(0, Machine::direct);
  machine.load(source);
  const Wave start = machine.wave;
  Offsets offsets;
  for (u64 seed = 0; seed < 200; ++seed) {
    machine.wave = start;
    machine.wave.chance = support::Chance(seed);
    machine.resume();
    offsets.insert(machine.wave.ended ? lost : machine.trapped_pc() - Machine::code);
  }
  return offsets;
}

// The store ends at 8, and its own wait at 48.
const std::string store_and_wait =
    "global_store_dword v1, v0, s[0:1]\ns_waitcnt lgkmcnt(0)\n.rept 8\ns_nop 0\n.endr\n"
    "s_waitcnt vmcnt(0)" +
    std::string(padding);

TEST_CASE("a watchpoint comes soon after the access, or soon after the wait for it") {
  Machine machine;
  CHECK_EQ(trap_offsets(machine, store_and_wait), Offsets{8, 12, 16, 20, 24, 48, 52, 56, 60, 64});
}

TEST_CASE("precise memory and single steps are never late") {
  Machine precise("gfx90a");
  precise.processor.settings.precise_memory = true;
  CHECK_EQ(trap_offsets(precise, store_and_wait), Offsets{8});
  Machine stepping;
  stepping.wave.mode |= mode::debug;
  CHECK_EQ(trap_offsets(stepping, store_and_wait), Offsets{8});
}

TEST_CASE("only a watchpoint is lost at a wave's end, and only from gfx10 on") {
  Machine older, newer("gfx1030"), faulting("gfx1030");
  CHECK_EQ(trap_offsets(older, "global_store_dword v1, v0, s[0:1]"), Offsets{8});
  CHECK_EQ(trap_offsets(newer, "global_store_dword v1, v0, s[0:1]"), Offsets{8, lost});
  faulting.wave.set_pair(2, Machine::unmapped);
  CHECK_EQ(trap_offsets(faulting, "global_store_dword v1, v0, s[2:3]"), Offsets{8});
}

TEST_CASE("an arithmetic exception is late unless it is precise") {
  const std::string source = "v_rcp_f32 v1, 0" + std::string(padding);
  Machine machine, precise;
  CHECK_EQ(trap_offsets(machine, source).size(), 17);
  precise.processor.settings.precise_alu = true;
  CHECK_EQ(trap_offsets(precise, source), Offsets{4});
}

TEST_CASE("the pc may be past an illegal instruction") {
  Machine machine;
  CHECK_EQ(trap_offsets(machine, ".long 0xffffffff" + std::string(padding)), Offsets{0, 4, 8});
}

}  // namespace late_traps_test
