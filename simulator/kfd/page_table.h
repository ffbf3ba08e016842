// What one GPU may reach of one process's memory. Any other address is a page fault.
#pragma once

#include <map>

#include "isa/host.h"
#include "kfd/allocations.h"
#include "kfd/user_memory.h"

namespace kfd {

class PageTable final : public isa::Memory {
 public:
  explicit PageTable(const UserMemory& user) : user_(user) {}

  void map(const Allocation& allocation);
  void unmap(const Allocation& allocation);

  isa::Mapping mapping_at(u64 address) override;
  bool read(u64 address, std::span<std::byte> bytes) override;
  bool write(u64 address, std::span<const std::byte> bytes) override;
  bool compare_exchange(u64 address, unsigned size, u64& expected, u64 desired) override;

  [[nodiscard]] const Allocation* find(u64 address) const;

 private:
  // Calls `access(allocation, offset, part)` for each allocation that the bytes lie in.
  template <typename Byte, typename Access>
  bool for_each_part(u64 address, std::span<Byte> bytes, Access access) const;

  const UserMemory& user_;
  std::map<u64, const Allocation*> by_end_;
};

}  // namespace kfd
