// Global memory as one running wave sees it, with its faults and address watches.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "isa/host.h"
#include "isa/numbers.h"

namespace isa {

enum class Access : u8 { load, store, atomic };

// A load that faults gives zeros, and a store that faults is dropped.
class GlobalMemory {
 public:
  // Faults and watches add their bits of TRAPSTS to `raised`.
  GlobalMemory(Memory& memory, Listener& listener, const Settings& settings, const Wave& wave,
               u32& raised);

  // A pointer to the bytes, or null if they are watched or not mapped directly.
  std::byte* direct(u64 address, u64 size, Access access) {
    if (watching_ && watches_hit(address, size, access) != 0) return nullptr;
    return mapped(address, size, access);
  }

  void load(u64 address, std::span<std::byte> bytes);
  void store(u64 address, std::span<const std::byte> bytes);

  // As Memory::compare_exchange, but says whether the access is over: it stored, or it faulted.
  bool try_exchange(u64 address, unsigned size, u64& expected, u64 desired);

  void page_fault(u64 address, Access access);

 private:
  static bool holds(const Mapping& mapping, u64 address, u64 size) {
    const u64 offset = address - mapping.address;
    return offset < mapping.size && size <= mapping.size - offset;
  }

  std::byte* mapped(u64 address, u64 size, Access access) {
    const Mapping& mapping = recent_.front();
    if (!holds(mapping, address, size) && !find_mapping(address, size)) return nullptr;
    if (access != Access::load && !mapping.writable) return nullptr;
    return mapping.bytes + (address - mapping.address);
  }

  bool find_mapping(u64 address, u64 size);
  [[nodiscard]] u32 watches_hit(u64 address, u64 size, Access access) const;
  void watch(u64 address, u64 size, Access access);

  Memory& memory_;
  Listener& listener_;
  const Settings& settings_;
  const Wave& wave_;
  u32& raised_;
  bool watching_ = false;
  std::array<Mapping, 4> recent_;  // The last one used comes first.
};

}  // namespace isa
