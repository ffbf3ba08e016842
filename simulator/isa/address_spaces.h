// Moves each lane's data between registers and global memory, scratch or LDS.
#pragma once

#include <array>

#include "isa/atomics.h"
#include "isa/context.h"

namespace isa {

struct Request {
  Access access = Access::load;
  unsigned size = 0;  // In bytes a lane: 1, 2, or up to four words.

  // What is stored, or where what is loaded goes. A byte or half is in a lane's low bits.
  VectorRegister* data = nullptr;

  // An atomic puts memory's old values in `data`.
  const Atomic* atomic = nullptr;
  Type type;
  const VectorRegister* operand = nullptr;
  const VectorRegister* second = nullptr;

  // The same for one word of a load or store.
  [[nodiscard]] Request word(unsigned index) const {
    Request part = *this;
    part.size = size < word_size ? size : word_size;
    part.data += index;
    return part;
  }
  [[nodiscard]] unsigned words() const { return (size + word_size - 1) / word_size; }

  // Gives lanes whose addresses are out of range a result of zero.
  void clear(LaneMask lanes) const {
    if (access == Access::store) return;
    for (const unsigned lane : EachLane(lanes)) {
      for (unsigned index = 0; index < words(); ++index) data[index][lane] = 0;
    }
  }
};

using Addresses = std::array<u64, max_lanes>;

void access_global(Context& context, const Request& request, const Addresses& addresses,
                   LaneMask lanes);

// Scratch is interleaved: a word of each lane, then the next word of each lane.
inline u64 scratch_address(const Wave& wave, u64 base, u32 offset, unsigned lane) {
  return base + (u64{offset / word_size} * wave.lanes + lane) * word_size + offset % word_size;
}

void access_scratch(Context& context, const Request& request, u64 base,
                    const VectorRegister& offsets, LaneMask lanes);

// Unoptimised code keeps its variables in scratch, where all lanes have them at one offset. This
// moves such whole rows, and otherwise does nothing and returns false.
[[gnu::always_inline]] inline bool move_scratch_rows(Context& context, const Request& request,
                                                     VectorRegister* data, u64 base, u32 offset,
                                                     LaneMask lanes) {
  if (request.access == Access::atomic || (request.size | offset) % word_size != 0) return false;
  const unsigned row = context.wave.lanes;
  auto* rows = reinterpret_cast<u32*>(context.memory.direct(
      scratch_address(context.wave, base, offset, 0), request.size * row, request.access));
  if (rows == nullptr || reinterpret_cast<std::uintptr_t>(rows) % word_size != 0) return false;
  for (unsigned word = 0; word < request.words(); ++word) {
    if (request.access == Access::store) {
      copy_lanes(data[word].data(), lanes, rows + word * row);
    } else {
      copy_lanes(rows + word * row, lanes, data[word].data());
    }
  }
  return true;
}

// Past the work-group's LDS, a load gives zero and a store is dropped. Says whether all were in it.
bool access_lds(Context& context, const Request& request, const VectorRegister& offsets,
                LaneMask lanes);

}  // namespace isa
