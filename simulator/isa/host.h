// What instructions need from the driver: one process's settings and memory, and interrupts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "isa/wave.h"

namespace isa {

struct AddressWatch {
  // Numbered as enum kfd_dbg_trap_address_watch_mode in kfd_ioctl.h.
  enum class Mode : std::uint8_t { read, not_read, atomic, all };

  std::uint64_t address = 0;
  std::uint64_t mask = 0;  // The bits of an address that are compared.
  Mode mode = Mode::all;
};

struct GwsBarrier {
  std::uint32_t awaited = 0;  // How many waves must arrive, less one.
  std::uint32_t round = 0;
};
using GwsBarriers = std::array<GwsBarrier, 64>;

// What the driver sets for a process, and may change between runs.
struct Settings {
  std::uint64_t lds_aperture = 0;  // The base of 4 GiB of flat addresses.
  std::uint64_t scratch_aperture = 0;
  std::uint64_t trap_handler = 0;  // TBA and TMA, from SET_TRAP_HANDLER.
  std::uint64_t trap_memory = 0;
  bool debugging = false;       // Shown to the trap handler.
  bool precise_memory = false;  // These matter only with a seed: see LateTrap.
  bool precise_alu = false;
  GwsBarriers* gws = nullptr;  // Once a queue has been given them.
  std::array<std::optional<AddressWatch>, trapsts::address_watch.size()> watches;
};

// A range of GPU addresses that the simulator can reach through a pointer.
struct Mapping {
  std::uint64_t address = 0;
  std::uint64_t size = 0;  // 0 if there is no such range.
  std::byte* bytes = nullptr;
  bool writable = true;
};

class Memory {
 public:
  virtual ~Memory() = default;

  // The whole directly mapped range around an address. It is used until Processor::run returns.
  virtual Mapping mapping_at(std::uint64_t address) = 0;

  // These reach any memory that the GPU may, code included, and return false on a page fault.
  virtual bool read(std::uint64_t address, std::span<std::byte> bytes) = 0;
  virtual bool write(std::uint64_t address, std::span<const std::byte> bytes) = 0;

  // Atomically stores `desired` in 4 or 8 bytes that hold `expected`, and leaves what they held in
  // `expected`. Only for memory that is not mapped directly. Returns false on a page fault.
  virtual bool compare_exchange(std::uint64_t address, unsigned size, std::uint64_t& expected,
                                std::uint64_t desired) = 0;
};

// Takes the messages of one queue's waves.
class Listener {
 public:
  virtual ~Listener() = default;

  // s_sendmsg MSG_GET_DOORBELL: the number of the queue's doorbell.
  virtual std::uint32_t doorbell() = 0;

  // s_sendmsg MSG_INTERRUPT, with m0. The trap handler sends it with status::priv set.
  virtual void interrupt(const Wave& wave, std::uint32_t payload) = 0;

  // A page fault. The wave then enters the trap handler with a memory violation.
  virtual void page_fault(std::uint64_t address, bool writing) = 0;
};

}  // namespace isa
