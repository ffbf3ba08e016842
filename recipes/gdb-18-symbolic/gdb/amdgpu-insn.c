/* Decoding AMDGPU instructions for prologue analysis.

   Copyright (C) 2026 The gdbproof developers.

   This file is part of GDB.

   This program is free software; you can redistribute it and/or modify
   it under the terms of the GNU General Public License as published by
   the Free Software Foundation; either version 3 of the License, or
   (at your option) any later version.

   This program is distributed in the hope that it will be useful,
   but WITHOUT ANY WARRANTY; without even the implied warranty of
   MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
   GNU General Public License for more details.

   You should have received a copy of the GNU General Public License
   along with this program.  If not, see <http://www.gnu.org/licenses/>.  */

/* Each generation of chips has its own encodings, but the assembly language
   barely changes.  So this file reads what amd-dbgapi disassembles.  */

#include "amdgpu-insn.h"

#include "amd-dbgapi-target.h"
#include "amdgpu-cfi.h"
#include "event-top.h"
#include "gdbarch.h"
#include "gdbcore.h"

using word_list = std::initializer_list<const char *>;

/* Return true if MNEMONIC begins with one of PREFIXES.  */

static bool
starts_with_any (const std::string &mnemonic, word_list prefixes)
{
  for (const char *prefix : prefixes)
    if (startswith (mnemonic.c_str (), prefix))
      return true;
  return false;
}

/* Return true if MNEMONIC contains one of PARTS.  */

static bool
contains_any (const std::string &mnemonic, word_list parts)
{
  for (const char *part : parts)
    if (strstr (mnemonic.c_str (), part) != nullptr)
      return true;
  return false;
}

/* Return the operand that WORD spells.  */

static amdgpu_operand
parse_operand (const char *word)
{
  if (streq (word, "exec"))
    return { amdgpu_operand::SCALAR, AMDGPU_EXEC_LO, 2 };
  if (streq (word, "exec_lo"))
    return { amdgpu_operand::SCALAR, AMDGPU_EXEC_LO, 1 };
  if (streq (word, "exec_hi"))
    return { amdgpu_operand::SCALAR, AMDGPU_EXEC_HI, 1 };

  char *end;
  if (word[0] != 's' && word[0] != 'v' && word[0] != 'a')
    {
      uint32_t constant = strtoll (word, &end, 0);
      if (end == word || *end != '\0')
	return {};
      return { amdgpu_operand::CONSTANT, 0, 0, constant };
    }

  /* One register, as in "v7" or "v7.l", or a range, as in "s[4:5]".  */
  const char *digits = word + (word[1] == '[' ? 2 : 1);
  if (!c_isdigit (*digits))
    return {};

  int first = strtol (digits, &end, 10);
  int last = *end == ':' ? atoi (end + 1) : first;
  bool is_scalar = word[0] == 's';
  if (last >= (is_scalar ? int (AMDGPU_NUM_SGPRS) : AMDGPU_FIRST_AGPR))
    return {};
  return { is_scalar ? amdgpu_operand::SCALAR : amdgpu_operand::VECTOR,
	   word[0] == 'a' ? AMDGPU_FIRST_AGPR + first : first,
	   last - first + 1 };
}

/* The scalar instructions that are told apart, by the start of their
   mnemonics.  The first match counts.  */

static const std::pair<const char *, amdgpu_opcode> scalar_opcodes[] = {
  { "s_mov_b", amdgpu_opcode::MOVE },
  { "s_movk_i32", amdgpu_opcode::MOVE },
  { "s_add_i32", amdgpu_opcode::ADD },
  { "s_add_u32", amdgpu_opcode::ADD },
  { "s_add_co_i32", amdgpu_opcode::ADD },
  { "s_add_co_u32", amdgpu_opcode::ADD },
  { "s_addk_", amdgpu_opcode::ADD },
  { "s_and_b", amdgpu_opcode::AND },
  { "s_andn2_b", amdgpu_opcode::AND_NOT },
  { "s_and_not1_b", amdgpu_opcode::AND_NOT },
  { "s_or_b", amdgpu_opcode::OR },
  { "s_xor_b", amdgpu_opcode::XOR },
  { "s_and_saveexec_", amdgpu_opcode::AND_SAVE_EXEC },
  { "s_or_saveexec_", amdgpu_opcode::OR_SAVE_EXEC },
  { "s_xor_saveexec_", amdgpu_opcode::XOR_SAVE_EXEC },
  { "s_getpc_b64", amdgpu_opcode::GET_PC },
  { "s_swappc_b64", amdgpu_opcode::CALL },
  { "s_call_b64", amdgpu_opcode::CALL },
  { "s_setpc_b64", amdgpu_opcode::LEAVE },
  { "s_endpgm", amdgpu_opcode::LEAVE },
  { "s_code_end", amdgpu_opcode::LEAVE },
  { "s_branch", amdgpu_opcode::BRANCH },

  /* These compute which register to write, or where to go.  */
  { "s_movrel", amdgpu_opcode::UNKNOWN },
  { "s_cbranch_join", amdgpu_opcode::UNKNOWN },
  { "s_cbranch_g_fork", amdgpu_opcode::UNKNOWN },
  { "s_cbranch_i_fork", amdgpu_opcode::UNKNOWN },
  { "s_subvector_loop", amdgpu_opcode::UNKNOWN },
  { "s_rfe", amdgpu_opcode::UNKNOWN },

  { "s_cbranch_", amdgpu_opcode::CONDITIONAL_BRANCH },
};

/* Return the operation that MNEMONIC stands for.  */

static amdgpu_opcode
classify (const std::string &mnemonic)
{
  if (startswith (mnemonic.c_str (), "s_"))
    {
      for (const auto &[prefix, opcode] : scalar_opcodes)
	if (startswith (mnemonic.c_str (), prefix))
	  return opcode;
      if (contains_any (mnemonic, { "_saveexec_" }))
	return amdgpu_opcode::OTHER_SAVE_EXEC;
      if (contains_any (mnemonic, { "_pc_i64" }))
	return amdgpu_opcode::UNKNOWN;
      return amdgpu_opcode::OTHER;
    }

  if (mnemonic == "v_writelane_b32")
    return amdgpu_opcode::WRITE_LANE;
  if (mnemonic == "v_readlane_b32")
    return amdgpu_opcode::READ_LANE;
  if (starts_with_any (mnemonic, { "v_accvgpr_", "v_mov_b32_e32" }))
    return amdgpu_opcode::COPY_LANES;
  if (starts_with_any (mnemonic, { "v_", "flat_", "buffer_", "scratch_",
				   "global_", "ds_", "image_", "tbuffer_" }))
    return amdgpu_opcode::OTHER;
  return amdgpu_opcode::UNKNOWN;
}

/* Return how many of the first operands MNEMONIC writes.  To count one too
   many, as for an atomic that returns nothing, only loses information.  */

static size_t
count_outputs (const std::string &mnemonic)
{
  if (mnemonic[0] == 'v')
    {
      /* The VOP3B encodings write a carry or a flag; the rest exchange.  */
      bool has_two = contains_any (mnemonic, { "_co_", "_div_scale_", "_swap",
					       "_mad_u64_", "_mad_i64_" });
      return has_two ? 2 : 1;
    }

  if (contains_any (mnemonic, { "_store_", "ds_write" })
      && !contains_any (mnemonic, { "_rtn" }))
    return 0;
  if (starts_with_any (mnemonic, { "s_cmp", "s_bitcmp", "s_setpc_",
				   "s_branch", "s_cbranch_" }))
    return 0;
  return 1;
}

/* Return how many inputs the analysis reads from an instruction of OPCODE.  */

static size_t
count_inputs (amdgpu_opcode opcode)
{
  switch (opcode)
    {
    case amdgpu_opcode::MOVE:
    case amdgpu_opcode::OR_SAVE_EXEC:
    case amdgpu_opcode::COPY_LANES:
      return 1;

    case amdgpu_opcode::ADD:
    case amdgpu_opcode::AND:
    case amdgpu_opcode::AND_NOT:
    case amdgpu_opcode::OR:
    case amdgpu_opcode::XOR:
    case amdgpu_opcode::WRITE_LANE:
    case amdgpu_opcode::READ_LANE:
      return 2;

    default:
      return 0;
    }
}

/* If INSN stores or loads VGPRs at a place in private memory that is the same
   for all lanes, make it a SPILL or a RELOAD.  WORDS are its mnemonic and
   operands.  */

static void
recognize_spill (amdgpu_insn &insn, const std::vector<std::string> &words)
{
  auto begins = [&] (const char *prefix, size_t inputs)
    { return startswith (words[0], prefix) && insn.inputs.size () >= inputs; };

  const std::vector<amdgpu_operand> &in = insn.inputs;
  if (begins ("buffer_store_", 4) && words[2] == "off" && words[3] == "s[0:3]")
    insn.inputs = { in[0], in[3] };
  else if (begins ("scratch_store_", 3) && words[1] == "off")
    insn.inputs = { in[1], in[2] };
  else if (begins ("buffer_load_dword", 3) && words[2] == "off"
	   && words[3] == "s[0:3]")
    insn.inputs = { in[2] };
  else if ((begins ("scratch_load_dword", 2) || begins ("scratch_load_b32", 2))
	   && words[2] == "off")
    insn.inputs = { in[1] };
  else
    return;

  insn.opcode = (insn.outputs.empty ()
		 ? amdgpu_opcode::SPILL : amdgpu_opcode::RELOAD);
}

/* Split TEXT at commas and spaces, up to any comment.  */

static std::vector<std::string>
split_words (std::string_view text)
{
  static const char separators[] = ", \t";
  text = text.substr (0, text.find_first_of ("#;"));

  std::vector<std::string> words;
  for (size_t end = 0, start;
       (start = text.find_first_not_of (separators, end)) != text.npos;)
    {
      end = text.find_first_of (separators, start);
      words.emplace_back (text.substr (start, end - start));
    }
  return words;
}

/* Return the instruction at ADDRESS whose assembly language is TEXT.  */

static amdgpu_insn
parse_insn (CORE_ADDR address, std::string_view text)
{
  amdgpu_insn insn;
  insn.address = address;
  std::vector<std::string> words = split_words (text);
  if (words.empty ())
    return insn;

  const std::string &mnemonic = words[0];
  insn.opcode = classify (mnemonic);
  size_t outputs = count_outputs (mnemonic);
  for (size_t i = 1; i < words.size (); ++i)
    {
      const char *word = words[i].c_str ();
      if (startswith (word, "offset:"))
	insn.offset = strtol (word + strlen ("offset:"), nullptr, 0);
      else if (i <= outputs || (i > 2 && words[i - 2] == "::"))
	{
	  /* "::" introduces the second half of a dual-issue instruction.  */
	  insn.outputs.push_back (parse_operand (word));
	}
      else
	insn.inputs.push_back (parse_operand (word));
    }

  if (contains_any (mnemonic, { "exec_b", "v_cmpx" }))
    {
      bool is_narrow = contains_any (mnemonic, { "exec_b32" });
      insn.outputs.push_back (parse_operand (is_narrow ? "exec_lo" : "exec"));
    }

  bool is_branch = (insn.opcode == amdgpu_opcode::BRANCH
		    || insn.opcode == amdgpu_opcode::CONDITIONAL_BRANCH);
  if (is_branch || starts_with_any (mnemonic, { "s_addk_", "s_movk_" }))
    {
      /* The constant has 16 bits, and is printed as if it were unsigned.  */
      if (insn.inputs.empty ()
	  || insn.inputs[0].kind != amdgpu_operand::CONSTANT)
	return { address };

      int constant = int16_t (insn.inputs[0].constant);
      insn.inputs[0].constant = constant;
      if (is_branch)
	insn.target = address + 4 + 4 * constant;
      else if (insn.opcode == amdgpu_opcode::ADD)
	insn.inputs.insert (insn.inputs.begin (), insn.outputs[0]);
    }

  if (insn.inputs.size () < count_inputs (insn.opcode))
    return { address };
  recognize_spill (insn, words);
  return insn;
}

/* JUMP is an s_setpc_b64 that follows INSNS.  A branch that is too far for
   s_branch adds a constant to the program counter in the few instructions
   before.  If JUMP is such a branch, return its target.  */

static std::optional<CORE_ADDR>
far_branch_target (const std::vector<amdgpu_insn> &insns,
		   const amdgpu_insn &jump)
{
  constexpr size_t longest_sequence = 8;
  std::optional<int32_t> distance;
  for (size_t i = 1; i <= std::min (insns.size (), longest_sequence); ++i)
    {
      const amdgpu_insn &insn = insns[insns.size () - i];
      if (insn.outputs.empty ()
	  || insn.outputs[0].kind != amdgpu_operand::SCALAR
	  || insn.outputs[0].first != jump.inputs[0].first)
	continue;

      if (insn.opcode == amdgpu_opcode::GET_PC && distance.has_value ())
	return insn.address + 4 + *distance;
      if (insn.opcode != amdgpu_opcode::ADD || distance.has_value ()
	  || insn.inputs[1].kind != amdgpu_operand::CONSTANT)
	break;
      distance = insn.inputs[1].constant;
    }
  return {};
}

/* See amdgpu-insn.h.  */

void
amdgpu_code::append (std::string_view text, int size)
{
  amdgpu_insn insn = parse_insn (end, text);
  if (insn.opcode == amdgpu_opcode::LEAVE && !insn.inputs.empty ())
    if (auto target = far_branch_target (insns, insn); target.has_value ())
      {
	insn.opcode = amdgpu_opcode::BRANCH;
	insn.target = *target;
      }

  insns.push_back (std::move (insn));
  end += size;
}

/* See amdgpu-insn.h.  */

amdgpu_code
amdgpu_decode_function (gdbarch *arch, CORE_ADDR start, CORE_ADDR end)
{
  amd_dbgapi_architecture_id_t architecture;
  amd_dbgapi_status_t status
    = amd_dbgapi_get_architecture (gdbarch_bfd_arch_info (arch)->mach,
				   &architecture);
  if (status != AMD_DBGAPI_STATUS_SUCCESS)
    error (_("amd_dbgapi_get_architecture failed (%s)"),
	   get_status_string (status));

  gdb::byte_vector bytes (end - start);
  read_memory (start, bytes.data (), bytes.size ());

  amdgpu_code code { {}, start, start };
  while (code.end < end)
    {
      QUIT;

      amd_dbgapi_size_t size
	= std::min<CORE_ADDR> (end - code.end, gdbarch_max_insn_length (arch));
      char *text;
      if (amd_dbgapi_disassemble_instruction (architecture, code.end, &size,
					      &bytes[code.end - start], &text,
					      nullptr, nullptr)
	  == AMD_DBGAPI_STATUS_SUCCESS)
	code.append (gdb::unique_xmalloc_ptr<char> (text).get (), size);
      else
	code.append ("", 4);

      if (amdgpu_insn &insn = code.insns.back ();
	  insn.opcode == amdgpu_opcode::UNKNOWN && code.end < end)
	insn.rules = amdgpu_find_frame_rules (code.end);
    }
  return code;
}
