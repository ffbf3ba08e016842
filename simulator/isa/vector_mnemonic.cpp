#include "isa/vector_mnemonic.h"

#include "isa/statement.h"
#include "isa/vector_instruction.h"

namespace isa {
namespace {

using Form = VectorMnemonic::Form;

// The names are without "v_" and the last type.
constexpr Synonym renamed[] = {
    {"add_nc", "add"},
    {"sub_nc", "sub"},
    {"add_co_ci", "addc_co"},
    {"sub_co_ci", "subb_co"},
    {"madak", "mad"},
    {"madmk", "mad"},
    {"fmaak", "fma"},
    {"fmamk", "fma"},
    {"accvgpr_read", "mov"},
    {"accvgpr_write", "mov"},
    {"accvgpr_mov", "mov"},
    {"exp_legacy", "exp"},
    {"log_legacy", "log"},
    // gfx11
    {"clz_i32", "ffbh"},
    {"cls", "ffbh"},
    {"ctz_i32", "ffbl"},
    {"mul_dx9_zero", "mul_legacy"},
    {"fma_dx9_zero", "fma_legacy"},
    {"cvt_floor_i32", "cvt_flr_i32"},
    {"cvt_nearest_i32", "cvt_rpi_i32"},
    {"cvt_pk_rtz_f16", "cvt_pkrtz_f16"},
    {"cvt_pk_norm_i16", "cvt_pknorm_i16"},
    {"cvt_pk_norm_u16", "cvt_pknorm_u16"},
    // gfx12
    {"mad_co_u64", "mad_u64"},
    {"mad_co_i64", "mad_i64"},
};

constexpr Synonym reversed[] = {
    {"subrev", "sub"},         {"subrev_nc", "sub"},        {"subrev_co", "sub_co"},
    {"subbrev_co", "subb_co"}, {"subrev_co_ci", "subb_co"},
};

constexpr Synonym accumulating[] = {
    {"mac", "mad"},
    {"fmac", "fma"},
    {"fmac_legacy", "fma_legacy"},
    {"fmac_dx9_zero", "fma_legacy"},
    {"dot2c_f32", "dot2_f32"},
    {"dot2acc_f32", "dot2_f32"},
    {"dot2c_i32", "dot2_i32"},
    {"dot4c_i32_i8", "dot4_i32_i8"},
    {"dot8c_i32_i4", "dot8_i32_i4"},
};

// Each of these notes what a name says beyond its operation, and returns the operation's name.
std::string_view parse_comparison(std::string_view name, VectorMnemonic& mnemonic) {
  mnemonic.writes_exec = remove_prefix(name, "cmpx_");
  if (!mnemonic.writes_exec && !remove_prefix(name, "cmp_")) return name;
  if (name == "class") return name;
  mnemonic.condition = condition_named(name);
  return "cmp";
}

std::string_view parse_relative_move(std::string_view name, VectorMnemonic& mnemonic) {
  if (name == "movrels" || name == "movrelsd") mnemonic.indexed |= 1;
  if (name == "movreld" || name == "movrelsd") {
    mnemonic.indexed |= VectorInstruction::indexed_destination;
  }
  return mnemonic.indexed != 0 ? "mov" : name;
}

std::string_view parse_form(std::string_view name, VectorMnemonic& mnemonic) {
  if (remove_prefix(name, "pk_")) mnemonic.form = Form::packed;
  if (name.starts_with("dot2")) mnemonic.form = Form::dot2;
  if (!remove_prefix(name, "fma_mix")) return name;
  mnemonic.form = Form::mixed;
  mnemonic.writes_high_half = name == "hi";
  return name.empty() ? "fma" : "fma_mix";
}

// The scalar unit's floating-point instructions compute what the vector ones of their names do.
bool is_scalar_float(std::string_view name, Type type) {
  return type.is_float() || name.starts_with("s_cvt_");
}

}  // namespace

std::optional<VectorMnemonic> parse_vector_mnemonic(std::string_view name) {
  VectorMnemonic mnemonic;
  const Type type = remove_type(name);
  mnemonic.scalar =
      remove_prefix(name, "v_s_") || (is_scalar_float(name, type) && remove_prefix(name, "s_"));
  mnemonic.dual = remove_prefix(name, "v_dual_");
  if (!mnemonic.scalar && !mnemonic.dual && !remove_prefix(name, "v_")) return std::nullopt;
  // gfx12's v_min_num is v_min outside IEEE mode, which that generation lacks.
  remove_suffix(name, "_num");
  mnemonic.reads_high_half = name == "cvt_hi_f32";
  if (mnemonic.reads_high_half) name = "cvt_f32";
  const bool legacy = type.bits == 16 && remove_suffix(name, "_legacy");

  name = parse_form(parse_relative_move(parse_comparison(name, mnemonic), mnemonic), mnemonic);
  replace_synonym(name, renamed);
  mnemonic.reversed = replace_synonym(name, reversed);
  mnemonic.accumulates = replace_synonym(name, accumulating);

  mnemonic.operation =
      (type.is_float() ? find_float_operation : find_integer_operation)(name, type);
  if (mnemonic.operation == nullptr) mnemonic.operation = find_conversion(name, type);
  if (mnemonic.operation == nullptr) return std::nullopt;
  mnemonic.saturating = find_saturating_operation(name, type);

  // The instructions of 16 bits that gfx9 added or renewed.
  const bool signed_sum = type == type_of<i16> && (name == "add" || name == "sub");
  mnemonic.keeps_other_half = !legacy && (mnemonic.operation->input_count == 3 || signed_sum);
  return mnemonic;
}

}  // namespace isa
