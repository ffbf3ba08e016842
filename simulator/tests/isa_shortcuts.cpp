// A shortcut must leave a wave just as the instruction's action does.
#include "isa/instruction.h"
#include "tests/isa_machine.h"

namespace {

// Returns whether the shortcut was taken.
bool shortcut_agrees(const std::string& code, unsigned lanes, u64 exec, u32 mode = 0) {
  INFO(code, " with exec ", exec);
  testing::Machine machine("gfx1030", lanes);
  isa::Wave& wave = machine.wave;
  support::Chance chance(1);
  for (u32& word : wave.sgprs) word = low_half(chance.next());
  for (isa::VectorRegister& each : wave.vgprs) {
    for (u32& word : each) word = low_half(chance.next());
  }
  wave.set_pair(isa::sgpr::exec, exec);
  wave.mode |= mode;

  const isa::Chip& chip = *find_named(isa::chips, "gfx1030");
  std::vector<std::byte> bytes = testing::assemble("gfx1030", code, lanes);
  bytes.resize(isa::longest_instruction);
  const isa::Instruction instruction = isa::decode(chip, bytes);
  isa::Wave other = wave;
  const bool taken = instruction.shortcut.take(other);
  isa::Context context(chip, wave, machine.processor.settings, machine, machine);
  if (taken) instruction.action(context);
  CHECK(other.sgprs == wave.sgprs);
  CHECK(other.vgprs == wave.vgprs);
  CHECK(other.status == wave.status);
  return taken;
}

}  // namespace

TEST_CASE("a shortcut does what its instruction does, in any lanes") {
  for (const char* code :
       {"s_mov_b32 s1, s2", "s_mov_b32 m0, -3", "s_mov_b64 s[2:3], s[4:5]", "s_mov_b64 exec, -1",
        "s_mov_b64 s[2:3], 0x89abcdef", "s_mov_b64 vcc, 1.0", "v_mov_b32 v1, v2",
        "v_mov_b32 v1, v1", "v_readlane_b32 s3, v2, 37", "v_writelane_b32 v2, s3, 63",
        "v_writelane_b32 v2, -2, 0", "s_waitcnt vmcnt(0)"}) {
    CHECK(shortcut_agrees(code, 64, 0xf0f0'0000'ffff'ffff));
    CHECK(shortcut_agrees(code, 32, ~u64{0}));
  }
  CHECK(shortcut_agrees("v_mov_b32 v1, s2", 64, ~u64{0}));
  CHECK(shortcut_agrees("v_mov_b32 v1, 0.5", 64, ~u64{0}));
}

TEST_CASE("a move that does more than copy has no shortcut") {
  for (const char* code :
       {"v_mov_b32_dpp v1, v2 row_shr:1", "v_mov_b32_sdwa v1, v2 src0_sel:BYTE_1",
        "v_readlane_b32 s3, v2, s4", "s_mov_b64 s[2:3], src_shared_base"}) {
    CHECK_FALSE(shortcut_agrees(code, 64, ~u64{0}));
  }
  CHECK_FALSE(shortcut_agrees("v_mov_b32 v1, v2", 64, ~u64{0}, isa::mode::gpr_index));
  CHECK_FALSE(shortcut_agrees("v_mov_b32 v1, s2", 64, 0xff));
}
