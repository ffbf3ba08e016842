#include "gpu/copy_queue.h"

#include <algorithm>
#include <vector>

#include "support/system.h"

namespace gpu {
namespace {

constexpr Field operation{0, 8};
constexpr Field sub_operation{8, 8};
constexpr Field byte_count{0, 30};  // Less one, like every count and pitch here.

enum class Operation : u8 {
  nop = 0,
  copy = 1,
  fence = 5,
  trap = 6,
  poll = 8,
  atomic = 10,
  fill = 11,
  timestamp = 13,
  flush_caches = 17,
};

constexpr u32 line_copy = 0;
constexpr u32 box_copy = 4;
constexpr u64 chunk_size = 256 * kibibyte;

}  // namespace

u64 CopyQueue::run() {
  const auto end = context_.read<u64>(ring_.write_pointer);
  u64 packets = 0;
  for (; position_ < end; ++packets) {
    const unsigned length = run_packet();
    if (length == 0) break;
    position_ += length * sizeof(u32);
    context_.write(ring_.read_pointer, position_);
  }
  return packets;
}

u32 CopyQueue::word(unsigned index) {
  return context_.read<u32>(ring_.address + (position_ + index * sizeof(u32)) % ring_.size);
}

void CopyQueue::refuse() { support::fail("the SDMA packet %#010x is not simulated", word(0)); }

unsigned CopyQueue::run_packet() {
  constexpr Field padding_words{16, 14};
  const u32 header = word(0);
  switch (static_cast<Operation>(operation.of(header))) {
    case Operation::nop:
      return 1 + padding_words.of(header);
    case Operation::copy:
      if (sub_operation.of(header) == line_copy) return copy_line();
      if (sub_operation.of(header) == box_copy) return copy_box();
      break;
    case Operation::fence:
      context_.write(pair(1), word(3));
      return 4;
    case Operation::trap:
      context_.interrupts.signal(word(1));
      return 2;
    case Operation::poll:
      return poll();
    case Operation::atomic:
      return atomic();
    case Operation::fill:
      return fill();
    case Operation::timestamp:
      context_.write(pair(1), read_clock());
      return 3;
    case Operation::flush_caches:
      return 5;
  }
  refuse();
}

void CopyQueue::copy(u64 to, u64 from, u64 size) {
  std::vector<std::byte> buffer(std::min(size, chunk_size));
  for (u64 done = 0; done < size; done += chunk_size) {
    const std::span chunk(buffer.data(), std::min(size - done, chunk_size));
    context_.read_bytes(from + done, chunk);
    context_.write_bytes(to + done, chunk);
  }
}

unsigned CopyQueue::copy_line() {
  copy(pair(5), pair(3), byte_count.of(word(1)) + 1);
  return 7;
}

unsigned CopyQueue::copy_box() {
  // SDMA_PKT_COPY_LINEAR_RECT and its _GFX12 form, in rocr-runtime's sdma_registers.h.
  const bool wide = context_.model.version >= 120000;
  constexpr Field element_size_log{29, 3};
  const Field x{0, wide ? 16U : 14U}, y{16, x.width}, z{0, wide ? 14U : 11U};
  const Field row_pitch = wide ? Field{16, 16} : Field{13, 19}, slice_pitch{0, wide ? 32U : 28U};
  const u64 element = u64{1} << element_size_log.of(word(0));
  // The source is described from word 1 on, and the destination from word 6.
  const auto row_address = [&](unsigned first, u64 row, u64 slice) {
    const u32 corner = word(first + 2);
    const u32 depth_and_pitch = word(first + 3);
    return pair(first) +
           element * (x.of(corner) + (y.of(corner) + row) * (row_pitch.of(depth_and_pitch) + 1) +
                      (z.of(depth_and_pitch) + slice) * (u64{slice_pitch.of(word(first + 4))} + 1));
  };
  const u32 extent = word(11);
  for (u64 slice = 0; slice <= z.of(word(12)); ++slice) {
    for (u64 row = 0; row <= y.of(extent); ++row) {
      copy(row_address(6, row, slice), row_address(1, row, slice), (x.of(extent) + 1) * element);
    }
  }
  return 13;
}

unsigned CopyQueue::fill() {
  constexpr Field unit_size_log{30, 2};
  if (1U << unit_size_log.of(word(0)) != sizeof(u32)) refuse();
  const u64 size = round_up(byte_count.of(word(4)) + 1, sizeof(u32));
  const std::vector<u32> pattern(std::min(size, chunk_size) / sizeof(u32), word(3));
  for (u64 done = 0; done < size; done += chunk_size) {
    context_.write_bytes(
        pair(1) + done, std::as_bytes(std::span(pattern)).first(std::min(size - done, chunk_size)));
  }
  return 5;
}

unsigned CopyQueue::poll() {
  constexpr Field in_memory{31}, comparison{28, 3};
  constexpr u32 always = 0, equal = 3;
  constexpr unsigned length = 6;
  const u32 header = word(0);
  if (comparison.of(header) == always) return length;  // It only flushes the host data path.
  if (in_memory.of(header) == 0 || comparison.of(header) != equal) refuse();
  return (context_.read<u32>(pair(1)) & word(4)) == word(3) ? length : 0;
}

unsigned CopyQueue::atomic() {
  constexpr Field kind{25, 7};
  constexpr u32 add_64_bits = 47;
  if (kind.of(word(0)) != add_64_bits) refuse();
  context_.atomic_add(pair(1), pair(3));
  return 8;
}

}  // namespace gpu
