// One wave with a little memory, which runs assembly text.
#pragma once

#include <doctest/doctest.h>

#include <ostream>
#include <string>
#include <vector>

#include "isa/numbers.h"
#include "isa/processor.h"

namespace testing {

// The version of llvm-mc, from the Makefile.
int llvm_version();

// Machine code, from llvm-mc.
std::vector<std::byte> assemble(std::string_view chip, const std::string& source,
                                unsigned lanes = 64);

class Machine : public isa::Memory, public isa::Listener {
 public:
  // Code and the trap handler come first. The page after the directly mapped memory is only reached
  // through read and write, and nothing follows that.
  static constexpr u64 code = 0x1000;
  static constexpr u64 handler = 0x8000;
  static constexpr u64 direct = 0x10000;
  static constexpr u64 indirect = 0x20000;
  static constexpr u64 unmapped = 0x21000;
  static constexpr u32 doorbell_number = 7;

  // The wave starts as a kernel's does, with all lanes active and each lane's number in v0.
  explicit Machine(std::string_view chip = "gfx906", unsigned lanes = 64);

  // Each starts a program, which ends with an s_endpgm that is added to it.
  void load(const std::string& source);
  void run(const std::string& source);
  u64 resume(u64 budget = 10000) { return processor.run(wave, *this, budget); }

  void place(u64 address, const std::vector<std::byte>& bytes);
  u32& word(u64 address) { return reinterpret_cast<u32&>(bytes_.at(address)); }
  u32 v(unsigned number, unsigned lane) const { return wave.vgprs.at(number).at(lane); }

  // Where the trap handler, which only halts the wave, was told to return to.
  u64 trapped_pc() const { return wave.pair(isa::sgpr::ttmp0) & isa::low_bits(48); }

  isa::Mapping mapping_at(u64 address) override;
  bool read(u64 address, std::span<std::byte> bytes) override;
  bool write(u64 address, std::span<const std::byte> bytes) override;
  bool compare_exchange(u64 address, unsigned size, u64& expected, u64 desired) override;
  u32 doorbell() override { return doorbell_number; }
  void interrupt(const isa::Wave&, u32 payload) override { interrupts.push_back(payload); }
  void page_fault(u64 address, bool) override { faults.push_back(address); }

  isa::Processor processor;
  isa::Wave wave;
  std::vector<u32> interrupts;
  std::vector<u64> faults;

 private:
  const isa::Chip& chip_;
  std::vector<std::byte> bytes_;
  std::vector<std::byte> lds_;
};

// A number of any type, as its bits.
struct Bits {
  template <class T>
  Bits(T number) : value(isa::to_bits(number)) {}
  u64 value;
};

// The inputs go in registers 2, 4 and 6, as pairs, both scalar and vector. The result is read from
// s[8:9] if the code begins with a scalar instruction, and otherwise from v[8:9].
struct Example {
  std::string code;
  std::vector<Bits> inputs;
  Bits result;
};

void check_examples(std::string_view chip, const std::vector<Example>& examples);

}  // namespace testing
