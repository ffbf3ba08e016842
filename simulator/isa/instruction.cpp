#include "isa/instruction.h"

#include <cstring>
#include <utility>

#include "isa/disassembler.h"

namespace isa {
namespace {

// What a programmer calls the features that are not simulated, by the start of their mnemonics.
constexpr std::pair<std::string_view, const char*> missing_features[] = {
    {"image_", "textures and images"}, {"v_cube", "cube-map textures"},
    {"v_mfma", "matrix instructions"}, {"v_smfmac", "matrix instructions"},
    {"v_wmma", "matrix instructions"}, {"v_swmmac", "matrix instructions"},
    {"tbuffer_", "typed buffers"},     {"ds_gws_sema", "GWS semaphores"},
};

Action translate(Statement& statement) {
  for (const auto& [start, feature] : missing_features) {
    if (statement.mnemonic().starts_with(start)) {
      throw Unsupported(std::string(feature) + " are not simulated");
    }
  }
  for (const auto family :
       {translate_vector_alu, translate_vector_memory, translate_scalar_alu, translate_control,
        translate_scalar_memory, translate_lds, translate_cross_lane, translate_hardware_register,
        translate_global_wave_sync}) {
    if (Action action = family(statement)) {
      statement.check_all_taken();
      return action;
    }
  }
  throw Unsupported("its mnemonic is unknown");
}

// Two vector instructions in one, "X :: Y". Both read their sources before either writes.
Action translate_dual(Statement first, Statement second) {
  const Operand destination = Statement(first).take_operand();
  return [destination, x = translate(first), y = translate(second)](Context& context) {
    VectorRegister& written = *context.registers(destination);
    VectorRegister other = written;
    x(context);
    std::swap(written, other);
    y(context);
    written = other;
  };
}

Action translate_text(const Chip& chip, std::string_view text, std::span<const u32> encoding) {
  constexpr std::string_view separator = " :: ";
  const std::size_t end = text.find(separator);
  Statement first(chip, text.substr(0, end), encoding);
  if (end == text.npos) return translate(first);
  return translate_dual(first, {chip, text.substr(end + separator.size()), encoding});
}

void raise_illegal(Context& context) { context.raised |= trapsts::illegal_instruction; }

}  // namespace

Instruction decode(const Chip& chip, std::span<const std::byte> bytes) {
  const auto found = disassemble(chip, bytes);
  if (!found || found->text.starts_with("v_illegal") || found->text.starts_with("s_code_end")) {
    return {0, {}, raise_illegal, "illegal instruction"};
  }
  std::array<u32, longest_instruction / word_size> words{};
  std::memcpy(words.data(), bytes.data(), found->size);
  try {
    const auto encoding = std::span(words).first(found->size / word_size);
    Action action = translate_text(chip, found->text, encoding);
    return {found->size, Shortcut::of({chip, found->text, encoding}), std::move(action),
            found->text};
  } catch (const Unsupported& reason) {
    refuse(chip, found->text, reason);
  }
}

void refuse(const Chip& chip, const std::string& text, const Unsupported& reason) {
  throw Unsupported(std::string("the simulated ") + chip.name + " cannot run the instruction `" +
                    text + "`: " + reason.what());
}

}  // namespace isa
