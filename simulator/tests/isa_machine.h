// One wave with a little memory, which runs assembly text.
#pragma once

#include <source_location>
#include <string>
#include <vector>

#include "isa/numbers.h"
#include "isa/processor.h"

namespace testing {

// Machine code, from llvm-mc.
std::vector<std::byte> assemble(isa::Chip chip, const std::string& source, unsigned lanes = 64);

class Machine : public isa::Memory, public isa::Listener {
 public:
  // Code and the trap handler come first. The page after the directly mapped memory is only reached
  // through read and write, and nothing follows that.
  static constexpr isa::u64 code = 0x1000;
  static constexpr isa::u64 handler = 0x8000;
  static constexpr isa::u64 direct = 0x10000;
  static constexpr isa::u64 indirect = 0x20000;
  static constexpr isa::u64 unmapped = 0x21000;
  static constexpr isa::u32 doorbell_number = 7;

  // The wave starts as a kernel's does, with all lanes active and each lane's number in v0.
  explicit Machine(isa::Chip chip = isa::Chip::gfx906, unsigned lanes = 64);

  // Each starts a program, which ends with an s_endpgm that is added to it.
  void load(const std::string& source);
  void run(const std::string& source);
  isa::u64 resume(isa::u64 budget = 10000) { return processor.run(wave, *this, budget); }

  void place(isa::u64 address, const std::vector<std::byte>& bytes);
  isa::u32& word(isa::u64 address) { return reinterpret_cast<isa::u32&>(bytes_.at(address)); }
  isa::u32 v(unsigned number, unsigned lane) const { return wave.vgprs.at(number).at(lane); }

  // Where the trap handler, which only halts the wave, was told to return to.
  isa::u64 trapped_pc() const { return wave.pair(isa::sgpr::ttmp0) & isa::low_bits(48); }

  isa::Mapping mapping_at(isa::u64 address) override;
  bool read(isa::u64 address, std::span<std::byte> bytes) override;
  bool write(isa::u64 address, std::span<const std::byte> bytes) override;
  bool compare_exchange(isa::u64 address, unsigned size, isa::u64& expected,
                        isa::u64 desired) override;
  isa::u32 doorbell() override { return doorbell_number; }
  void interrupt(const isa::Wave&, isa::u32 payload) override { interrupts.push_back(payload); }
  void page_fault(isa::u64 address, bool) override { faults.push_back(address); }

  isa::Processor processor;
  isa::Wave wave;
  std::vector<isa::u32> interrupts;
  std::vector<isa::u64> faults;

 private:
  isa::Chip chip_;
  std::vector<std::byte> bytes_;
  std::vector<std::byte> lds_;
};

// A number of any type, as its bits.
struct Bits {
  template <class T>
  Bits(T number) : value(isa::to_bits(number)) {}
  isa::u64 value;
};

// The inputs go in registers 2, 4 and 6, as pairs, both scalar and vector. The result is read from
// s[8:9] if the code begins with a scalar instruction, and otherwise from v[8:9].
struct Example {
  std::string code;
  std::vector<Bits> inputs;
  Bits result;
};

void check_examples(isa::Chip chip, const std::vector<Example>& examples,
                    std::source_location where = std::source_location::current());

}  // namespace testing
