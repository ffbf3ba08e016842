#include "isa/global_memory.h"

#include <cstring>
#include <utility>

namespace isa {
namespace {

constexpr unsigned address_bits = 48;
constexpr u32 watches_enabled = trapsts::address_watch[0] << mode::exceptions_shift;

bool is_watched(AddressWatch::Mode mode, Access access) {
  switch (mode) {
    case AddressWatch::Mode::read:
      return access == Access::load;
    case AddressWatch::Mode::not_read:
      return access != Access::load;
    case AddressWatch::Mode::atomic:
      return access == Access::atomic;
    case AddressWatch::Mode::all:
      break;
  }
  return true;
}

template <class Word>
u64 exchange_word(std::byte* bytes, u64 expected, u64 desired) {
  return __sync_val_compare_and_swap(reinterpret_cast<Word*>(bytes), static_cast<Word>(expected),
                                     static_cast<Word>(desired));
}

}  // namespace

GlobalMemory::GlobalMemory(Memory& memory, Listener& listener, const Settings& settings,
                           const Wave& wave, u32& raised)
    : memory_(memory), listener_(listener), settings_(settings), wave_(wave), raised_(raised) {
  for (const auto& watch : settings.watches) watching_ = watching_ || watch.has_value();
}

void GlobalMemory::load(u64 address, std::span<std::byte> bytes) {
  watch(address, bytes.size(), Access::load);
  if (const std::byte* from = mapped(address, bytes.size(), Access::load)) {
    std::memcpy(bytes.data(), from, bytes.size());
  } else if (!memory_.read(address, bytes)) {
    std::memset(bytes.data(), 0, bytes.size());
    page_fault(address, Access::load);
  }
}

void GlobalMemory::store(u64 address, std::span<const std::byte> bytes) {
  watch(address, bytes.size(), Access::store);
  if (std::byte* to = mapped(address, bytes.size(), Access::store)) {
    std::memcpy(to, bytes.data(), bytes.size());
  } else if (!memory_.write(address, bytes)) {
    page_fault(address, Access::store);
  }
}

bool GlobalMemory::try_exchange(u64 address, unsigned size, u64& expected, u64 desired) {
  if (address % size != 0) {
    raised_ |= trapsts::memory_violation;
    return true;
  }
  watch(address, size, Access::atomic);
  const u64 guess = expected;
  if (std::byte* bytes = mapped(address, size, Access::atomic)) {
    expected = (size == word_size ? exchange_word<u32> : exchange_word<u64>)(bytes, guess, desired);
  } else if (!memory_.compare_exchange(address, size, expected, desired)) {
    page_fault(address, Access::atomic);
    return true;
  }
  return expected == guess;
}

void GlobalMemory::page_fault(u64 address, Access access) {
  // An address that is in no aperture never reaches the page tables.
  const bool translated = sign_extend(address, address_bits) == static_cast<i64>(address);
  if (translated && (raised_ & trapsts::xnack_error) == 0) {
    listener_.page_fault(address, access != Access::load);
    raised_ |= trapsts::xnack_error;
  }
  raised_ |= trapsts::memory_violation;
}

bool GlobalMemory::find_mapping(u64 address, u64 size) {
  std::size_t found = 1;
  while (found + 1 < recent_.size() && !holds(recent_[found], address, size)) ++found;
  if (!holds(recent_[found], address, size)) {
    const Mapping mapping = memory_.mapping_at(address);
    if (!holds(mapping, address, size)) return false;
    recent_[found] = mapping;
  }
  for (; found > 0; --found) std::swap(recent_[found], recent_[found - 1]);
  return true;
}

u32 GlobalMemory::watches_hit(u64 address, u64 size, Access access) const {
  u32 hit = 0;
  for (std::size_t i = 0; i < settings_.watches.size(); ++i) {
    const auto& watch = settings_.watches[i];
    if (!watch || !is_watched(watch->mode, access)) continue;
    const u64 ignored = ~watch->mask & low_bits(address_bits);
    if (address <= (watch->address | ignored) && address + size > (watch->address & ~ignored)) {
      hit |= trapsts::address_watch[i];
    }
  }
  return hit;
}

void GlobalMemory::watch(u64 address, u64 size, Access access) {
  if (watching_ && (wave_.mode & watches_enabled) != 0 && (wave_.status & status::priv) == 0) {
    raised_ |= watches_hit(address, size, access);
  }
}

}  // namespace isa
