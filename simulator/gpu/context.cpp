#include "gpu/context.h"

#include "support/system.h"

namespace gpu {

Context::Context(const Model& model, isa::Memory& memory, Interrupts& interrupts)
    : model(model), interrupts(interrupts), memory_(memory) {
  settings.lds_aperture = lds_aperture;
  settings.scratch_aperture = scratch_aperture;
}

void Context::read_bytes(u64 address, std::span<std::byte> bytes) {
  if (!memory_.read(address, bytes)) throw PageFault{address, false};
}

void Context::write_bytes(u64 address, std::span<const std::byte> bytes) {
  if (!memory_.write(address, bytes)) throw PageFault{address, true};
}

void Context::atomic_add(u64 address, u64 amount) {
  u64 seen = read<u64>(address);
  u64 expected = 0;
  do {
    expected = seen;
    if (!memory_.compare_exchange(address, sizeof seen, seen, expected + amount)) {
      throw PageFault{address, true};
    }
  } while (seen != expected);
}

// A fault of amdkfd from gfx11 on: gdb.rocm/watchpoint-basic.exp, and ROCgdb's pull request 343.
void Context::note_dispatch() {
  if (std::exchange(has_dispatched_, true) || model.version < 110000) return;
  if (!support::Chance(chance).one_in(2)) return;
  for (auto& watch : settings.watches) {
    if (watch) watch->address = 0;
  }
}

isa::Processor& Context::processor() {
  if (!model.chip) {
    support::fail("a kernel was sent to the %s, which is in the topology only", model.name.c_str());
  }
  if (!processor_) processor_ = std::make_unique<isa::Processor>(*model.chip, memory_);
  processor_->settings = settings;
  return *processor_;
}

}  // namespace gpu
