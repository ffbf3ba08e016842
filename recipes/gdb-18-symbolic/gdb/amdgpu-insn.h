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

#ifndef GDB_AMDGPU_INSN_H
#define GDB_AMDGPU_INSN_H

#include <bitset>
#include <optional>
#include <string_view>
#include <vector>

struct gdbarch;

/* Scalar registers are numbered as instructions encode them.  */

enum amdgpu_scalar_register
{
  /* The low and high halves of the return address.  */
  AMDGPU_RA_LO = 30,
  AMDGPU_RA_HI = 31,

  /* The stack, frame and base pointers.  The stack grows upwards.  */
  AMDGPU_SP = 32,
  AMDGPU_FP = 33,
  AMDGPU_BP = 34,

  AMDGPU_NUM_SGPRS = 106,

  /* The halves of the execution mask.  */
  AMDGPU_EXEC_LO = 126,
  AMDGPU_EXEC_HI = 127,

  AMDGPU_NUM_SCALARS = 128,
};

/* The accumulation registers of some chips, from a0 on, count as further
   VGPRs.  The compiler spills to them.  */

constexpr int AMDGPU_FIRST_AGPR = 256;
constexpr int AMDGPU_NUM_VGPRS = 512;

/* Return true if a function must preserve VGPR.  From v40 on, those that it
   must and those that it need not alternate in groups of eight.  */

static inline bool
amdgpu_is_preserved_vgpr (int vgpr)
{
  return vgpr >= 40 && vgpr < AMDGPU_FIRST_AGPR && vgpr / 8 % 2 == 1;
}

/* A set of registers.  */

struct amdgpu_register_set
{
  std::bitset<AMDGPU_NUM_SCALARS> scalars;
  std::bitset<AMDGPU_NUM_VGPRS> vgprs;
};

/* What call frame information says of the registers at some address.  */

struct amdgpu_frame_rules
{
  /* Those that may no longer have their caller's values.  */
  amdgpu_register_set changed;

  /* Those in which the caller's values of others are kept.  */
  amdgpu_register_set holders;
};

/* An operand of an instruction.  */

struct amdgpu_operand
{
  enum operand_kind { OTHER, SCALAR, VECTOR, CONSTANT } kind = OTHER;

  /* For SCALAR and VECTOR, the range of registers.  */
  int first = 0;
  int count = 0;

  /* For CONSTANT, its value.  */
  uint32_t constant = 0;
};

/* The operations that prologue analysis tells apart.  */

enum class amdgpu_opcode
{
  /* Nothing is known about the effects of the instruction.  */
  UNKNOWN,

  /* It writes its outputs with values that are of no interest.  */
  OTHER,

  /* Scalar arithmetic.  */
  MOVE, ADD, AND, AND_NOT, OR, XOR,

  /* Copy the execution mask to the first output, and then combine it with the
     input.  */
  AND_SAVE_EXEC, OR_SAVE_EXEC, XOR_SAVE_EXEC, OTHER_SAVE_EXEC,

  /* Copy the first input to or from the lane that the second one names.  */
  WRITE_LANE, READ_LANE,

  /* Copy the enabled lanes of the input to the output.  */
  COPY_LANES,

  /* Store the first input in private memory at the second input plus the
     instruction's offset, or load the output from the input plus that.  */
  SPILL, RELOAD,

  /* Read the address of the next instruction.  */
  GET_PC,

  CALL, BRANCH, CONDITIONAL_BRANCH,

  /* Leave the function: a return, a tail call or the end of the wave.  */
  LEAVE,
};

/* A decoded instruction.  */

struct amdgpu_insn
{
  CORE_ADDR address = 0;
  amdgpu_opcode opcode = amdgpu_opcode::UNKNOWN;
  std::vector<amdgpu_operand> outputs;
  std::vector<amdgpu_operand> inputs;

  /* The value of the "offset:" modifier.  */
  int offset = 0;

  /* Where a branch leads.  */
  CORE_ADDR target = 0;

  /* For an UNKNOWN instruction, the rules that hold after it.  */
  std::optional<amdgpu_frame_rules> rules;
};

/* The instructions of a function, in order.  */

struct amdgpu_code
{
  /* Append the instruction of SIZE bytes whose assembly language is TEXT.  */
  void append (std::string_view text, int size);

  std::vector<amdgpu_insn> insns;
  CORE_ADDR start = 0;
  CORE_ADDR end = 0;
};

/* Read and decode the function of ARCH that takes up [START, END).  */

extern amdgpu_code amdgpu_decode_function (gdbarch *arch, CORE_ADDR start,
					   CORE_ADDR end);

#endif /* GDB_AMDGPU_INSN_H */
