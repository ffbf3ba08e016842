#include "isa/disassembler.h"

#include <dlfcn.h>

#include <array>
#include <cstring>

#include "isa/numbers.h"

namespace isa {
namespace {

// The part of amd_comgr.h that is needed, so that building needs no ROCm headers.
using Handle = u64;
using ReadMemory = u64 (*)(u64 from, char* to, u64 size, void* user);
using PrintInstruction = void (*)(const char* text, void* user);
using PrintAddress = void (*)(u64 address, void* user);
using CreateInfo = int (*)(const char* isa, ReadMemory, PrintInstruction, PrintAddress, Handle*);
using DisassembleInstruction = int (*)(Handle, u64 address, void* user, u64* size);

struct Job {
  std::span<const std::byte> bytes;
  std::string text;
};

u64 read_memory(u64 from, char* to, u64 size, void* user) {
  const auto bytes = static_cast<Job*>(user)->bytes.subspan(from);
  if (size > bytes.size()) size = bytes.size();
  std::memcpy(to, bytes.data(), size);
  return size;
}

void print_instruction(const char* text, void* user) {
  static_cast<Job*>(user)->text = text + std::strspn(text, " \t");
}

void print_address(u64 /*address*/, void* /*user*/) {}

void* load_comgr() {
  for (const char* name : {"libamd_comgr.so.3", "libamd_comgr.so.2"}) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  throw Unsupported(
      "neither libamd_comgr.so.3 nor libamd_comgr.so.2, which decode instructions, "
      "can be loaded: install the HIP runtime");
}

template <class Function>
Function comgr_function(const char* name) {
  static void* const library = load_comgr();
  void* function = dlsym(library, name);
  if (function == nullptr) throw Unsupported(std::string("amd-comgr has no ") + name);
  return reinterpret_cast<Function>(function);
}

Handle disassembler_for(const Chip& chip) {
  static const auto create = comgr_function<CreateInfo>("amd_comgr_create_disassembly_info");
  static std::array<Handle, std::size(chips)> handles{};
  Handle& handle = handles.at(&chip - chips);
  if (handle != 0) return handle;
  const std::string target = std::string("amdgcn-amd-amdhsa--") + chip.name;
  if (create(target.c_str(), read_memory, print_instruction, print_address, &handle) != 0) {
    throw Unsupported("amd-comgr cannot disassemble for " + target);
  }
  return handle;
}

}  // namespace

std::optional<Disassembly> disassemble(const Chip& chip, std::span<const std::byte> bytes) {
  static const auto run =
      comgr_function<DisassembleInstruction>("amd_comgr_disassemble_instruction");
  Job job{bytes, {}};
  u64 size = 0;
  if (run(disassembler_for(chip), 0, &job, &size) != 0) return std::nullopt;
  return Disassembly{job.text, static_cast<unsigned>(size)};
}

}  // namespace isa
