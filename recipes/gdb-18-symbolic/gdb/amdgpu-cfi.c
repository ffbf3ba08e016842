/* Call frame information for AMDGPU.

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

/* Clang 23 describes frames, with LLVM's extensions to DWARF.  Its rules cannot
   replace prologue analysis: they still name the lanes that held the return
   address after the epilogue has reloaded those, they take a VGPR of which
   only the inactive lanes were saved for one that was saved whole, and they do
   not say which lanes made the call.  But they do tell which registers matter
   to the caller, and so carry the analysis past an instruction that it does
   not know.  */

#include "amdgpu-cfi.h"

#include "amdgpu-wave.h"
#include "dwarf2.h"
#include "dwarf2/expr.h"
#include "dwarf2/frame.h"
#include "extract-store-integer.h"

#include <map>

/* From "DWARF Extensions For Heterogeneous Debugging" in LLVM's manual.  */

constexpr int DW_CFA_LLVM_def_aspace_cfa = 0x30;
constexpr int DW_OP_LLVM_user = 0xe9;
constexpr int DW_OP_LLVM_offset_uconst = 0x05;

/* Reads a sequence of bytes, and throws an error at its end.  */

class byte_reader
{
public:
  explicit byte_reader (gdb::array_view<const gdb_byte> bytes)
    : m_bytes (bytes)
  {}

  bool at_end () const
  { return m_bytes.empty (); }

  gdb::array_view<const gdb_byte> take (ULONGEST size)
  {
    if (size > m_bytes.size ())
      error (_("The call frame information is cut short."));
    return std::exchange (m_bytes, m_bytes.slice (size)).slice (0, size);
  }

  ULONGEST fixed (int size)
  { return extract_unsigned_integer (take (size), BFD_ENDIAN_LITTLE); }

  uint64_t leb128 ()
  {
    uint64_t number;
    const gdb_byte *start = m_bytes.data ();
    take (safe_read_uleb128 (start, start + m_bytes.size (), &number) - start);
    return number;
  }

private:
  gdb::array_view<const gdb_byte> m_bytes;
};

using dwarf_registers = std::vector<uint64_t>;

/* Return the registers that the pieces of the location EXPR are in.  Return
   none if any of it is in memory.  */

static dwarf_registers
registers_of_location (gdb::array_view<const gdb_byte> expr)
{
  dwarf_registers registers;
  for (byte_reader in (expr); !in.at_end ();)
    {
      int op = in.fixed (1);
      if (op == DW_OP_regx)
	registers.push_back (in.leb128 ());
      else if (op == DW_OP_piece
	       || (op == DW_OP_LLVM_user
		   && in.leb128 () == DW_OP_LLVM_offset_uconst))
	in.leb128 ();
      else
	return {};
    }
  return registers;
}

/* A row of the table that call frame instructions describe.  */

struct frame_row
{
  bool has_cfa = false;

  /* For each register that has a rule, the registers in which its caller's
     value is.  */
  std::map<uint64_t, dwarf_registers> moved;
};

/* Apply the call frame instruction at IN to ROW.  Return by how many units it
   advances the address.  */

static ULONGEST
execute (byte_reader &in, frame_row &row)
{
  int op = in.fixed (1);
  if ((op & 0xc0) == DW_CFA_advance_loc)
    return op & 0x3f;

  switch (op)
    {
    case DW_CFA_nop:
      break;

    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
      return in.fixed (1 << (op - DW_CFA_advance_loc1));

    case DW_CFA_LLVM_def_aspace_cfa:
      for (int i = 0; i < 3; ++i)
	in.leb128 ();
      row.has_cfa = true;
      break;

    case DW_CFA_def_cfa_expression:
      in.take (in.leb128 ());
      row.has_cfa = true;
      break;

    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
      in.leb128 ();
      break;

    case DW_CFA_same_value:
      row.moved.erase (in.leb128 ());
      break;

    case DW_CFA_undefined:
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
      row.moved[in.leb128 ()].clear ();
      if (op != DW_CFA_undefined)
	in.leb128 ();
      break;

    case DW_CFA_register:
    case DW_CFA_expression:
      {
	dwarf_registers &places = row.moved[in.leb128 ()];
	if (op == DW_CFA_register)
	  places = { in.leb128 () };
	else
	  places = registers_of_location (in.take (in.leb128 ()));
      }
      break;

    default:
      error (_("Unhandled call frame instruction %s."), hex_string (op));
    }
  return 0;
}

/* Add to SET the register that has the DWARF number NUMBER.  */

static void
insert (amdgpu_register_set &set, uint64_t number)
{
  if (number - AMDGPU_DWARF_S0 < 64)
    set.scalars[number - AMDGPU_DWARF_S0] = true;
  else if (number - AMDGPU_DWARF_S64 < AMDGPU_NUM_SGPRS - 64)
    set.scalars[number - AMDGPU_DWARF_S64 + 64] = true;

  for (int v0 : { AMDGPU_DWARF_V0_WAVE32, AMDGPU_DWARF_V0_WAVE64 })
    if (number - v0 < AMDGPU_FIRST_AGPR)
      set.vgprs[number - v0] = true;
    else if (uint64_t agpr = number - v0 - AMDGPU_DWARF_V0_TO_A0;
	     agpr < AMDGPU_NUM_VGPRS - AMDGPU_FIRST_AGPR)
      set.vgprs[AMDGPU_FIRST_AGPR + agpr] = true;
}

/* See amdgpu-cfi.h.  */

std::optional<amdgpu_frame_rules>
amdgpu_find_frame_rules (CORE_ADDR pc)
{
  std::optional<dwarf2_frame_program> program = dwarf2_find_frame_program (pc);
  if (!program.has_value ())
    return {};

  frame_row row;
  try
    {
      CORE_ADDR address = program->start;
      for (auto instructions : { program->initial, program->instructions })
	for (byte_reader in (instructions); !in.at_end () && address <= pc;)
	  address += program->code_alignment * execute (in, row);
    }
  catch (const gdb_exception_error &)
    {
      return {};
    }

  /* Before clang 23 there is a description, but it is empty.  */
  if (!row.has_cfa)
    return {};

  amdgpu_frame_rules rules;
  for (const auto &[number, places] : row.moved)
    {
      insert (rules.changed, number);
      for (uint64_t place : places)
	insert (rules.holders, place);
    }
  return rules;
}
