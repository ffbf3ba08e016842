// Global wave sync (GWS): the barrier among all the groups of a cooperative launch. DS_GWS_INIT and
// DS_GWS_BARRIER are as the "Vega" instruction set describes them.
#include "isa/instruction.h"

namespace isa {
namespace {

constexpr unsigned instruction_size = 2 * word_size;

GwsBarrier& find_barrier(const Context& context, u64 offset) {
  constexpr Field base{16, 6};
  if (context.settings.gws == nullptr) throw Unsupported("its queue was given no GWS");
  GwsBarriers& barriers = *context.settings.gws;
  return barriers[(base.of(context.wave.sgprs[sgpr::m0]) + offset) % barriers.size()];
}

// The last wave to arrive opens the barrier, and sets the count for the next round.
void arrive(Wave& wave, GwsBarrier& barrier, u32 count) {
  wave.gws_round = barrier.round;
  if (barrier.awaited-- == 0) barrier = {count, barrier.round + 1};
}

}  // namespace

Action translate_global_wave_sync(Statement& statement) {
  const bool initialises = statement.mnemonic() == "ds_gws_init";
  if (!initialises && statement.mnemonic() != "ds_gws_barrier") return {};
  const Operand data = statement.take_operand();
  const u64 offset = statement.take_number("offset").value_or(0);
  statement.take_flag("gds");
  return [=](Context& context) {
    Wave& wave = context.wave;
    GwsBarrier& barrier = find_barrier(context, offset);
    const u32 count = (*context.registers(data))[wave.exec() == 0 ? 0 : *EachLane(wave.exec())];
    if (initialises) {
      barrier.awaited = count;
      return;
    }
    if (!wave.gws_round) arrive(wave, barrier, count);
    if (wave.gws_round == barrier.round) {  // It waits by running this instruction again.
      wave.pc -= instruction_size;
      context.sleeping = true;
    } else {
      wave.gws_round.reset();
    }
  };
}

}  // namespace isa
