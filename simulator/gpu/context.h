// One process's share of one GPU, as its queues see it.
#pragma once

#include <memory>
#include <span>

#include "gpu/model.h"
#include "isa/processor.h"

namespace gpu {

// The ways in which the GPU calls for the driver.
class Interrupts {
 public:
  virtual ~Interrupts() = default;

  // An event's mailbox has been written. The id is a hint: a wave may send only its low bits.
  virtual void signal(u32 event_id) = 0;
  virtual void queue_exception(u32 doorbell, u64 exceptions) = 0;
  virtual void page_fault(u64 address, bool writing) = 0;
};

// Thrown when a queue, rather than a wave, touches memory that it may not.
struct PageFault {
  u64 address;
  bool writing;
};

// Numbered as KFD numbers them.
enum class LaunchMode : u8 { normal = 0, halt = 1, single_step = 3 };

class Context {
 public:
  Context(const Model& model, isa::Memory& memory, Interrupts& interrupts);

  // These throw PageFault.
  void read_bytes(u64 address, std::span<std::byte> bytes);
  void write_bytes(u64 address, std::span<const std::byte> bytes);
  void atomic_add(u64 address, u64 amount);

  template <typename T>
  T read(u64 address) {
    T value;
    read_bytes(address, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  template <typename T>
  void write(u64 address, const T& value) {
    write_bytes(address, std::as_bytes(std::span(&value, 1)));
  }

  // Made on first use, with the current settings. Fails if the GPU is in the topology only.
  isa::Processor& processor();

  // With a seed, the first dispatch may spoil the watchpoints that are set.
  void note_dispatch();

  const Model& model;
  Interrupts& interrupts;
  isa::Settings settings;
  support::Chance chance;
  LaunchMode launch_mode = LaunchMode::normal;
  u32 forced_exceptions = 0;  // Enabled in each new wave, whatever its kernel asks for.

 private:
  isa::Memory& memory_;
  bool has_dispatched_ = false;
  std::unique_ptr<isa::Processor> processor_;
};

}  // namespace gpu
