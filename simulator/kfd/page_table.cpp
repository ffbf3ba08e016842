#include "kfd/page_table.h"

namespace kfd {
namespace {

template <typename Word>
void compare_exchange_at(std::byte* bytes, u64& expected, u64 desired) {
  auto seen = static_cast<Word>(expected);
  __atomic_compare_exchange_n(reinterpret_cast<Word*>(bytes), &seen, static_cast<Word>(desired),
                              false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  expected = seen;
}

// The host's threads watch counters and signals, so a whole word must move in one access.
void copy_shared(std::byte* to, const std::byte* from, size_t size) {
  const auto addresses = reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from);
  if (size != sizeof(u64) || addresses % sizeof(u64) != 0) {
    std::memcpy(to, from, size);
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
    return;
  }
  const u64 word = __atomic_load_n(reinterpret_cast<const u64*>(from), __ATOMIC_ACQUIRE);
  __atomic_store_n(reinterpret_cast<u64*>(to), word, __ATOMIC_RELEASE);
}

}  // namespace

void PageTable::map(const Allocation& allocation) {
  const u64 end = allocation.address + allocation.size;
  const auto next = by_end_.upper_bound(allocation.address);
  require(next == by_end_.end() || next->second == &allocation || next->second->address >= end,
          EINVAL);
  by_end_[end] = &allocation;
}

void PageTable::unmap(const Allocation& allocation) {
  if (find(allocation.address) == &allocation) by_end_.erase(allocation.address + allocation.size);
}

const Allocation* PageTable::find(u64 address) const {
  const auto next = by_end_.upper_bound(address);
  return next != by_end_.end() && next->second->address <= address ? next->second : nullptr;
}

isa::Mapping PageTable::mapping_at(u64 address) {
  const Allocation* allocation = find(address);
  if (allocation == nullptr || allocation->bytes == nullptr) return {};
  return {allocation->address, allocation->size, allocation->bytes, allocation->writable()};
}

template <typename Byte, typename Access>
bool PageTable::for_each_part(u64 address, std::span<Byte> bytes, Access access) const {
  while (!bytes.empty()) {
    const Allocation* allocation = find(address);
    if (allocation == nullptr) return false;
    const u64 offset = address - allocation->address;
    const u64 size = std::min(bytes.size(), allocation->size - offset);
    if (!access(*allocation, offset, bytes.first(size))) return false;
    address += size;
    bytes = bytes.subspan(size);
  }
  return true;
}

bool PageTable::read(u64 address, std::span<std::byte> bytes) {
  return for_each_part(address, bytes, [&](const Allocation& allocation, u64 offset, auto part) {
    if (allocation.bytes == nullptr) return user_.try_read(allocation.offset + offset, part);
    copy_shared(part.data(), allocation.bytes + offset, part.size());
    return true;
  });
}

bool PageTable::write(u64 address, std::span<const std::byte> bytes) {
  return for_each_part(address, bytes, [&](const Allocation& allocation, u64 offset, auto part) {
    if (!allocation.writable()) return false;
    if (allocation.bytes == nullptr) return user_.try_write(allocation.offset + offset, part);
    copy_shared(allocation.bytes + offset, part.data(), part.size());
    return true;
  });
}

bool PageTable::compare_exchange(u64 address, unsigned size, u64& expected, u64 desired) {
  const isa::Mapping mapping = mapping_at(address);
  if (mapping.size != 0 && address % size == 0) {
    if (!mapping.writable) return false;
    const auto exchange = size == sizeof(u64) ? compare_exchange_at<u64> : compare_exchange_at<u32>;
    exchange(mapping.bytes + (address - mapping.address), expected, desired);
    return true;
  }
  // Pages that the program has only pinned: this is atomic among waves, but not against the host.
  u64 seen = 0;
  if (!read(address, std::as_writable_bytes(std::span(&seen, 1)).first(size))) return false;
  const bool matches = std::exchange(expected, seen) == seen;
  return !matches || write(address, std::as_bytes(std::span(&desired, 1)).first(size));
}

}  // namespace kfd
