#include "tests/isa_machine.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "isa/lanes.h"

namespace testing {
namespace {

using namespace isa;

constexpr unsigned register_count = 16;
constexpr unsigned lds_size = 1024;
constexpr u32 denormals_kept = 0xf << mode::denormal_shift;

// Each example has this much room in the code.
constexpr unsigned example_size = 64;

std::string hexadecimal(u64 value) {
  std::array<char, 20> text{};
  std::snprintf(text.data(), text.size(), "%#lx", value);
  return text.data();
}

// The same for every test, so it is assembled once for each chip.
const std::vector<std::byte>& halting_handler(const Chip& chip) {
  static std::map<const Chip*, std::vector<std::byte>> handlers;
  std::vector<std::byte>& code = handlers[&chip];
  if (code.empty()) code = assemble(chip.name, "s_sethalt 1\ns_rfe_b64 ttmp[0:1]");
  return code;
}

}  // namespace

int llvm_version() {
  const char* version = std::getenv("LLVM");
  return version != nullptr ? std::atoi(version) : 17;
}

std::vector<std::byte> assemble(std::string_view chip, const std::string& source, unsigned lanes) {
  const std::string version = std::to_string(llvm_version());
  const std::string command =
      "llvm-mc-" + version + " -triple=amdgcn-amd-amdhsa -filetype=obj -mcpu=" + std::string(chip) +
      " -mattr=+wavefrontsize" + std::to_string(lanes) + " <<'END' | llvm-objcopy-" + version +
      " -O binary -j .text - -\n" + source + "\nEND\n";
  std::vector<std::byte> bytes(Machine::handler - Machine::code);
  FILE* output = popen(command.c_str(), "r");
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), output));
  REQUIRE_MESSAGE(pclose(output) == 0, "llvm-mc could not assemble: ", source);
  return bytes;
}

Machine::Machine(std::string_view chip, unsigned lanes)
    : processor(*find_named(chips, chip), *this),
      chip_(*find_named(chips, chip)),
      bytes_(unmapped),
      lds_(lds_size) {
  processor.settings.lds_aperture = u64{1} << 48;
  processor.settings.scratch_aperture = u64{2} << 48;
  processor.settings.trap_handler = handler;
  place(handler, halting_handler(chip_));

  wave.lanes = lanes;
  wave.set_pair(sgpr::exec, wave.all_lanes());
  wave.vgprs.resize(register_count);
  if (chip_.has(feature::accumulators)) wave.agprs.resize(register_count);
  for (unsigned lane = 0; lane < lanes; ++lane) wave.vgprs[0][lane] = lane;
  wave.lds = lds_;
  wave.mode = denormals_kept;
  if (chip_.has(feature::ieee_and_clamp_modes)) wave.mode |= mode::dx10_clamp | mode::ieee;
}

void Machine::load(const std::string& source) {
  place(code, assemble(chip_.name, source + "\ns_endpgm", wave.lanes));
  wave.pc = code;
  wave.ended = false;
  wave.status &= ~status::halt;
  wave.trapsts = 0;
}

void Machine::run(const std::string& source) {
  load(source);
  resume();
}

void Machine::place(u64 address, const std::vector<std::byte>& bytes) {
  REQUIRE(write(address, bytes));
  processor.invalidate_code();
}

Mapping Machine::mapping_at(u64 address) {
  if (address < direct || address >= indirect) return {};
  return {direct, indirect - direct, &bytes_[direct]};
}

bool Machine::read(u64 address, std::span<std::byte> bytes) {
  if (address < code || address > unmapped - bytes.size()) return false;
  std::memcpy(bytes.data(), &bytes_[address], bytes.size());
  return true;
}

bool Machine::write(u64 address, std::span<const std::byte> bytes) {
  if (address < code || address > unmapped - bytes.size()) return false;
  std::memcpy(&bytes_[address], bytes.data(), bytes.size());
  return true;
}

bool Machine::compare_exchange(u64 address, unsigned size, u64& expected, u64 desired) {
  u64 found = 0;
  if (!read(address, std::as_writable_bytes(std::span(&found, 1)).first(size))) return false;
  if (found == expected) write(address, std::as_bytes(std::span(&desired, 1)).first(size));
  expected = found;
  return true;
}

void check_examples(std::string_view chip, const std::vector<Example>& examples) {
  std::string source;
  for (const Example& example : examples) {
    source += example.code + "\ns_endpgm\n.balign " + std::to_string(example_size) + "\n";
  }
  const std::vector<std::byte> code = assemble(chip, source);
  REQUIRE_EQ(code.size(), examples.size() * example_size);

  for (std::size_t i = 0; i < examples.size(); ++i) {
    const Example& example = examples[i];
    Machine machine(chip);
    machine.place(Machine::code, code);
    machine.wave.pc = Machine::code + i * example_size;
    unsigned number = 2;
    for (const Bits input : example.inputs) {
      machine.wave.set_pair(number, input.value);
      broadcast(static_cast<u32>(input.value), machine.wave.vgprs[number++]);
      broadcast(input.value >> 32, machine.wave.vgprs[number++]);
    }
    machine.resume();
    const unsigned lane = max_lanes - 1;
    const u64 result = example.code.starts_with("s_")
                           ? machine.wave.pair(8)
                           : join(machine.v(8, lane), machine.v(9, lane));
    INFO(chip, ": ", example.code);
    CHECK(machine.wave.ended);
    CHECK_EQ(hexadecimal(result), hexadecimal(example.result.value));
  }
}

}  // namespace testing
