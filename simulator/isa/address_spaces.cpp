#include "isa/address_spaces.h"

#include <cstring>

namespace isa {
namespace {

constexpr unsigned largest_size = 4 * word_size;

// Calls a function with the size as a constant, so that its copies become single moves.
template <class Function>
void with_size(unsigned size, Function function) {
  switch (size) {
    case 1:
      return function.template operator()<1>();
    case 2:
      return function.template operator()<2>();
    case 4:
      return function.template operator()<4>();
    case 8:
      return function.template operator()<8>();
    case 12:
      return function.template operator()<12>();
    default:
      return function.template operator()<largest_size>();
  }
}

template <unsigned size>
void move_lane(Access access, VectorRegister* data, unsigned lane, std::byte* bytes) {
  constexpr unsigned step = size < word_size ? size : word_size;
#pragma GCC unroll 4
  for (unsigned word = 0; word < size / step; ++word) {
    if (access == Access::store) {
      std::memcpy(bytes + word * step, &data[word][lane], step);
    } else {
      u32 value = 0;
      std::memcpy(&value, bytes + word * step, step);
      data[word][lane] = value;
    }
  }
}

// Moves the data of neighbouring lanes whose addresses follow each other.
template <unsigned size>
void move_run(Context& context, const Request& request, u64 address, unsigned first,
              unsigned count) {
  const Access access = request.access;
  VectorRegister* data = request.data;
  std::array<std::byte, max_lanes * size> buffer;
  const std::span<std::byte> staged(buffer.data(), count * size);

  std::byte* direct = context.memory.direct(address, staged.size(), access);
  if (direct == nullptr && access == Access::load) context.memory.load(address, staged);
  std::byte* bytes = direct != nullptr ? direct : staged.data();
  for (unsigned i = 0; i < count; ++i) move_lane<size>(access, data, first + i, bytes + i * size);
  if (direct == nullptr && access == Access::store) context.memory.store(address, staged);
}

template <unsigned size>
void move_global(Context& context, const Request& request, const Addresses& addresses,
                 LaneMask lanes) {
  while (lanes != 0) {
    const unsigned first = lowest_one(lanes);
    const unsigned limit = first + std::countr_one(lanes >> first);
    unsigned end = first + 1;
    while (end < limit && addresses[end] == addresses[end - 1] + size) ++end;
    move_run<size>(context, request, addresses[first], first, end - first);

    // Lanes often load the same address.
    while (request.access == Access::load && end < limit && addresses[end] == addresses[end - 1]) {
      for (unsigned word = 0; word < request.words(); ++word) {
        request.data[word][end] = request.data[word][end - 1];
      }
      ++end;
    }
    lanes &= ~low_bits(end);
  }
}

u64 lane_value(const Request& request, const VectorRegister* from, unsigned lane) {
  if (from == nullptr) return 0;
  return request.size == word_size ? from[0][lane] : join(from[0][lane], from[1][lane]);
}

// Saves memory's old value as the lane's result, and returns the new value.
u64 update(const Request& request, unsigned lane, u64 old) {
  request.data[0][lane] = static_cast<u32>(old);
  request.data[1][lane] = old >> 32;
  const AtomicValues values{old, lane_value(request, request.operand, lane),
                            lane_value(request, request.second, lane), request.type};
  return request.atomic->update(values) & low_bits(request.size * 8);
}

void update_global(Context& context, const Request& request, u64 address, unsigned lane) {
  // A compare-and-swap loop. A failed first try fetches the old value.
  u64 old = 0;
  while (!context.memory.try_exchange(address, request.size, old, update(request, lane, old))) {
  }
}

void update_lds(Context& context, const Request& request, u32 offset, unsigned lane) {
  if (offset % request.size != 0) context.raised |= trapsts::memory_violation;
  u64 value = 0;
  std::memcpy(&value, &context.wave.lds[offset], request.size);
  value = update(request, lane, value);
  std::memcpy(&context.wave.lds[offset], &value, request.size);
}

template <unsigned size, Access access>
void move_lds(VectorRegister* data, std::byte* lds, const VectorRegister& offsets, LaneMask lanes) {
  if (lanes == ~LaneMask{0}) {
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
      move_lane<size>(access, data, lane, lds + offsets[lane]);
    }
    return;
  }
  for (const unsigned lane : EachLane(lanes)) {
    move_lane<size>(access, data, lane, lds + offsets[lane]);
  }
}

// For a value that is split between two of its lane's words.
void move_scratch_bytes(Context& context, const Request& request, u64 base, u32 offset,
                        unsigned lane) {
  for (unsigned i = 0; i < request.size; ++i) {
    u32& word = request.data[i / word_size][lane];
    const auto byte = std::as_writable_bytes(std::span(&word, 1)).subspan(i % word_size, 1);
    const u64 address = scratch_address(context.wave, base, offset + i, lane);
    if (request.access == Access::store) {
      context.memory.store(address, byte);
    } else {
      if (i % word_size == 0) word = 0;
      context.memory.load(address, byte);
    }
  }
}

}  // namespace

void access_global(Context& context, const Request& request, const Addresses& addresses,
                   LaneMask lanes) {
  if (request.access == Access::atomic) {
    for (const unsigned lane : EachLane(lanes)) {
      update_global(context, request, addresses[lane], lane);
    }
    return;
  }
  with_size(request.size,
            [&]<unsigned size> { move_global<size>(context, request, addresses, lanes); });
}

void access_scratch(Context& context, const Request& request, u64 base,
                    const VectorRegister& offsets, LaneMask lanes) {
  if (lanes == 0) return;
  const u32 shared = offsets[lowest_one(lanes)];
  if ((lanes & ~lanes_equal_to(offsets, shared)) == 0 &&
      move_scratch_rows(context, request, request.data, base, shared, lanes)) {
    return;
  }
  const bool atomic = request.access == Access::atomic;
  if (atomic && request.size != word_size) throw Unsupported("it is a 64-bit atomic on scratch");

  Addresses addresses{};
  for (const unsigned lane : EachLane(lanes)) {
    addresses[lane] = scratch_address(context.wave, base, offsets[lane], lane);
    if (!atomic && offsets[lane] % word_size + request.word(0).size > word_size) {
      move_scratch_bytes(context, request, base, offsets[lane], lane);
      lanes &= ~(LaneMask{1} << lane);
    }
  }
  for (unsigned word = 0; word < request.words(); ++word) {
    access_global(context, request.word(word), addresses, lanes);
    for (u64& address : addresses) address += context.wave.lanes * word_size;
  }
}

bool access_lds(Context& context, const Request& request, const VectorRegister& offsets,
                LaneMask lanes) {
  const std::span<std::byte> lds = context.wave.lds;
  const u32 limit = lds.size() < request.size ? 0 : lds.size() - request.size + 1;
  const LaneMask inside = lanes & lanes_below(offsets, limit);
  request.clear(lanes & ~inside);
  if (request.access == Access::atomic) {
    for (const unsigned lane : EachLane(inside)) update_lds(context, request, offsets[lane], lane);
  } else {
    with_size(request.size, [&]<unsigned size> {
      const auto move = request.access == Access::load ? move_lds<size, Access::load>
                                                       : move_lds<size, Access::store>;
      move(request.data, lds.data(), offsets, inside);
    });
  }
  return inside == lanes;
}

}  // namespace isa
