// The registers of one wave. The driver fills them at launch, and saves and restores them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "support/chance.h"

namespace isa {

constexpr unsigned max_lanes = 64;
constexpr unsigned pc_bits = 48;

// One vector register. A wave of 32 uses the first half.
struct alignas(64) VectorRegister : std::array<std::uint32_t, max_lanes> {};

// Indices into Wave::sgprs, which is numbered as gfx9 encodes scalar operands.
namespace sgpr {
constexpr unsigned flat_scratch = 102;  // Without feature::flat_scratch_hwreg.
constexpr unsigned xnack_mask = 104;    // gfx9 only.
constexpr unsigned vcc = 106;
constexpr unsigned ttmp0 = 108;
constexpr unsigned m0 = 124;
constexpr unsigned exec = 126;
constexpr unsigned count = 128;
}  // namespace sgpr

// STATUS, MODE and TRAPSTS are as register_type in rocdbgapi's architecture.cpp lists them.
// gfx12 has the same state in other registers: see state_registers.h.
namespace status {
constexpr std::uint32_t scc = 1U << 0;
constexpr std::uint32_t priv = 1U << 5;
constexpr std::uint32_t trap_enabled = 1U << 6;
constexpr std::uint32_t execz = 1U << 9;
constexpr std::uint32_t vccz = 1U << 10;
constexpr std::uint32_t in_barrier = 1U << 12;
constexpr std::uint32_t halt = 1U << 13;
constexpr std::uint32_t valid = 1U << 16;
constexpr std::uint32_t skip_export = 1U << 18;
constexpr std::uint32_t no_vgprs = 1U << 24;          // From gfx11 on.
constexpr std::uint32_t barrier_complete = 1U << 30;  // gfx12 only, which has it in STATE_PRIV.
}  // namespace status

namespace mode {
constexpr unsigned round_shift = 0;     // Two bits for f32, then two for f16 and f64.
constexpr unsigned denormal_shift = 4;  // Likewise.
constexpr std::uint32_t dx10_clamp = 1U << 8;
constexpr std::uint32_t ieee = 1U << 9;
constexpr std::uint32_t debug = 1U << 11;  // Trap after each instruction.
constexpr unsigned exceptions_shift = 12;  // Enables the first nine bits of TRAPSTS.
constexpr std::uint32_t fp16_overflow = 1U << 23;
constexpr std::uint32_t gpr_index = 1U << 27;  // gfx9 only.
}  // namespace mode

namespace trapsts {
constexpr std::uint32_t invalid = 1U << 0;
constexpr std::uint32_t input_denormal = 1U << 1;
constexpr std::uint32_t divide_by_zero = 1U << 2;
constexpr std::uint32_t overflow = 1U << 3;
constexpr std::uint32_t underflow = 1U << 4;
constexpr std::uint32_t inexact = 1U << 5;
constexpr std::uint32_t integer_divide_by_zero = 1U << 6;
constexpr std::array<std::uint32_t, 4> address_watch = {1U << 7, 1U << 12, 1U << 13, 1U << 14};
constexpr std::uint32_t memory_violation = 1U << 8;
constexpr std::uint32_t illegal_instruction = 1U << 11;
constexpr std::uint32_t after_instruction = 1U << 20;       // With feature::flags_single_step,
constexpr std::uint32_t gfx9_after_instruction = 1U << 25;  // but on gfx9 it is here.
constexpr std::uint32_t xnack_error = 1U << 28;
}  // namespace trapsts

struct Wave {
  unsigned lanes = max_lanes;  // Or 32, with feature::wave32.
  std::uint64_t pc = 0;
  std::array<std::uint32_t, sgpr::count> sgprs{};
  std::vector<VectorRegister> vgprs;  // As many as the kernel asks for.
  std::vector<VectorRegister> agprs;  // With feature::accumulators.
  std::span<std::byte> lds;           // The work-group's.

  std::uint32_t mode = 0;
  std::uint32_t status = status::trap_enabled | status::valid;  // EXECZ and VCCZ: read_status().
  std::uint32_t trapsts = 0;
  std::uint32_t hardware_id = 0;   // What s_getreg reads as HW_ID, or HW_ID1 on gfx10.
  std::uint64_t flat_scratch = 0;  // With feature::flat_scratch_hwreg.
  bool signalled_barrier = false;  // It has arrived, though on gfx12 it need not wait at once.
  bool ended = false;
  std::optional<std::uint32_t> gws_round;  // While it waits at a GWS barrier.
  support::Chance chance;

  // A pair of scalar registers, such as sgpr::exec.
  [[nodiscard]] std::uint64_t pair(unsigned first) const {
    return sgprs[first] | std::uint64_t{sgprs[first + 1]} << 32;
  }
  void set_pair(unsigned first, std::uint64_t value) {
    sgprs[first] = static_cast<std::uint32_t>(value);
    sgprs[first + 1] = static_cast<std::uint32_t>(value >> 32);
  }
  std::uint32_t& ttmp(unsigned number) { return sgprs[sgpr::ttmp0 + number]; }

  // A bit for each lane that the wave has.
  [[nodiscard]] std::uint64_t all_lanes() const { return ~std::uint64_t{0} >> (max_lanes - lanes); }
  [[nodiscard]] std::uint64_t exec() const { return pair(sgpr::exec) & all_lanes(); }
  [[nodiscard]] std::uint64_t vcc() const { return pair(sgpr::vcc) & all_lanes(); }

  [[nodiscard]] bool scc() const { return (status & status::scc) != 0; }
  void set_scc(bool value) { status = (status & ~status::scc) | (value ? status::scc : 0); }
  [[nodiscard]] bool halted() const { return (status & status::halt) != 0; }
  [[nodiscard]] bool waiting() const { return (status & status::in_barrier) != 0; }
  [[nodiscard]] bool can_run() const { return !ended && !halted() && !waiting(); }

  [[nodiscard]] bool at_barrier() const { return signalled_barrier; }
  void leave_barrier() {
    if (signalled_barrier && !waiting()) status |= status::barrier_complete;
    status &= ~status::in_barrier;
    signalled_barrier = false;
  }

  // STATUS as the hardware shows it, with the bits that follow other registers.
  [[nodiscard]] std::uint32_t read_status() const {
    return (status & ~(status::execz | status::vccz)) | (exec() == 0 ? status::execz : 0) |
           (vcc() == 0 ? status::vccz : 0);
  }
};

}  // namespace isa
