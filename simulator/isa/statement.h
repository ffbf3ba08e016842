// An instruction's text, split into its mnemonic, operands and modifiers.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "isa/chip.h"
#include "isa/operand.h"

namespace isa {

// Whoever translates a statement takes each part that it understands. What is left is refused, so
// that nothing is ever ignored. A statement refers to its text and does not own it.
class Statement {
 public:
  Statement(const Chip& chip, std::string_view text, std::span<const u32> encoding);

  [[nodiscard]] const Chip& chip() const { return chip_; }

  // Without the suffix that names its encoding.
  [[nodiscard]] std::string_view mnemonic() const { return mnemonic_; }

  [[nodiscard]] std::size_t operands_left() const { return operands_.size() - next_operand_; }
  Operand take_operand(Type type = type_of<u32>);

  // A source of a vector instruction, which may be negated, absolute, sign-extended or a high half.
  Operand take_modified_operand(Type type);

  // The low 16 bits of the encoding, in place of the next operand. LLVM spells them in a language
  // of each instruction's own, such as hwreg(HW_REG_MODE, 0, 4).
  u16 take_immediate();
  [[nodiscard]] u16 immediate() const { return immediate_; }

  [[nodiscard]] bool has_modifiers() const { return !modifiers_.empty(); }

  // What follows the modifier's colon, if the modifier is there.
  std::optional<std::string_view> take_modifier(std::string_view name);
  bool take_flag(std::string_view name) { return take_modifier(name).has_value(); }
  std::optional<i64> take_number(std::string_view name);
  std::vector<unsigned> take_list(std::string_view name);

  // A list such as op_sel:[0,1,0], with its first item in bit 0.
  unsigned take_bits(std::string_view name, unsigned otherwise = 0);

  // Memory is always coherent here, so the cache policy bits change nothing.
  void take_cache_policy();

  // Whether an atomic returns the old value, which one of the cache policy bits says.
  bool take_atomic_return();

  // For an instruction that does nothing here, whatever its operands.
  void take_everything();

  // Throws Unsupported if any part has not been taken.
  void check_all_taken() const;

 private:
  std::string_view next_operand();

  const Chip& chip_;
  u16 immediate_;
  std::optional<u32> literal_;  // Of a vector instruction.
  std::string_view mnemonic_;
  std::vector<std::string_view> operands_;
  std::size_t next_operand_ = 0;
  std::vector<std::string_view> modifiers_;
};

// Another name for an operation.
struct Synonym {
  std::string_view name;
  std::string_view operation;
};

// Replaces a name by its operation's if the table has it, and says whether it did.
template <class Table>
bool replace_synonym(std::string_view& name, const Table& synonyms) {
  const Synonym* synonym = find_named(synonyms, name);
  if (synonym != nullptr) name = synonym->operation;
  return synonym != nullptr;
}

// Removes a mnemonic's last part if that names a type, and returns the type.
Type remove_type(std::string_view& mnemonic);

// The condition that a mnemonic names, such as "ge". Throws Unsupported for any other word.
u32 condition_named(std::string_view name);

}  // namespace isa
