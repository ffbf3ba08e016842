/* The locations of variables in AMDGPU code.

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

/* Clang describes a variable as if there were one lane.  The rest is left to
   the reader:

   - A vector register means the current lane of it.

   - The frame base, and any address in a register, has 32 bits and is in
     private memory.

   - "DW_OP_lit<N>; DW_OP_swap; DW_OP_xderef" names an address space, and
     dereferences nothing.

   This file turns such a location into a standard one that holds for the
   current lane, and leaves the evaluation to the DWARF reader.  */

#include "amdgpu-location.h"

#include "amdgpu-frame.h"
#include "amdgpu-memory.h"
#include "amdgpu-prologue.h"
#include "amdgpu-shared.h"
#include "amdgpu-wave.h"
#include "block.h"
#include "dwarf2.h"
#include "dwarf2/expr.h"
#include "dwarf2/loc.h"
#include "gdbarch.h"
#include "gdbcore.h"
#include "lane.h"
#include "regcache.h"
#include "value.h"

using byte_view = gdb::array_view<const gdb_byte>;

/* The address space that clang 17 gives to shared memory.  */

constexpr int OLD_SHARED_SPACE = 2;

/* An operation of a DWARF expression.  The short forms of DW_OP_regx and
   DW_OP_bregx are given as the long ones.  */

struct dwarf_op
{
  int atom;
  uint64_t number;
  int64_t offset;

  /* How it is encoded.  */
  byte_view bytes;
};

/* A location that has no pieces, or one piece of a location.  */

struct location_piece
{
  std::vector<dwarf_op> ops;
  std::optional<int> address_space;

  /* The size in bytes, if this is a piece.  */
  std::optional<ULONGEST> size;
};

[[noreturn]] static void
unsupported_location ()
{
  throw_error (NOT_SUPPORTED_ERROR,
	       _("the compiler's location for it is not understood"));
}

/* Return the operation at the start of BYTES.  */

static dwarf_op
decode_op (byte_view bytes)
{
  const gdb_byte *next = bytes.data () + 1;
  const gdb_byte *end = bytes.data () + bytes.size ();
  dwarf_op op { bytes[0] };
  if (op.atom >= DW_OP_reg0 && op.atom <= DW_OP_reg31)
    op = { DW_OP_regx, uint64_t (op.atom - DW_OP_reg0) };
  else if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31)
    {
      op = { DW_OP_bregx, uint64_t (op.atom - DW_OP_breg0) };
      next = safe_read_sleb128 (next, end, &op.offset);
    }
  else if (op.atom < DW_OP_lit0 || op.atom > DW_OP_lit31)
    switch (op.atom)
      {
      case DW_OP_bregx:
	next = safe_read_uleb128 (next, end, &op.number);
	[[fallthrough]];
      case DW_OP_fbreg:
      case DW_OP_consts:
	next = safe_read_sleb128 (next, end, &op.offset);
	break;

      case DW_OP_regx: case DW_OP_piece: case DW_OP_addrx:
      case DW_OP_constu: case DW_OP_plus_uconst: case DW_OP_convert:
	next = safe_read_uleb128 (next, end, &op.number);
	break;

      case DW_OP_implicit_value:
	next = safe_read_uleb128 (next, end, &op.number);
	if (op.number > end - next)
	  unsupported_location ();
	next += op.number;
	break;

      case DW_OP_addr:
	if (end - next < 8)
	  unsupported_location ();
	next += 8;
	break;

      case DW_OP_and: case DW_OP_or: case DW_OP_xor: case DW_OP_not:
      case DW_OP_plus: case DW_OP_minus: case DW_OP_mul: case DW_OP_neg:
      case DW_OP_shl: case DW_OP_shr: case DW_OP_dup: case DW_OP_swap:
      case DW_OP_deref: case DW_OP_xderef: case DW_OP_stack_value:
	break;

      default:
	/* This includes division and comparison, which would take a negative
	   number of 32 bits for a positive one of 64.  */
	unsupported_location ();
      }

  op.bytes = { bytes.data (), next };
  return op;
}

/* Return the pieces of the location EXPR.  */

static std::vector<location_piece>
decode_location (byte_view expr)
{
  std::vector<location_piece> pieces;
  while (!expr.empty ())
    {
      if (pieces.empty () || pieces.back ().size.has_value ())
	pieces.emplace_back ();

      location_piece &piece = pieces.back ();
      std::vector<dwarf_op> &ops = piece.ops;
      dwarf_op op = decode_op (expr);
      expr = expr.slice (op.bytes.size ());
      if (op.atom == DW_OP_piece)
	piece.size = op.number;
      else if (op.atom != DW_OP_xderef)
	ops.push_back (op);
      else
	{
	  int literal = ops.size () < 3 ? 0 : ops[ops.size () - 2].atom;
	  if (literal < DW_OP_lit0 || literal > DW_OP_lit31
	      || ops.back ().atom != DW_OP_swap)
	    unsupported_location ();

	  piece.address_space = literal - DW_OP_lit0;
	  ops.resize (ops.size () - 2);
	}
    }
  return pieces;
}

/* What all variables of a frame have in common, in every lane.  */

struct frame_facts
{
  lane_mask active;

  /* The offset in private memory of the frame base, or else why there is
     none.  */
  std::optional<uint32_t> base;
  const char *why_no_base;
};

/* Return the scalar register, from AMDGPU_SP to AMDGPU_BP, that has the DWARF
   number NUMBER in FRAME, if any has.  */

static std::optional<int>
stack_register (const frame_info_ptr &frame, int number)
{
  gdbarch *arch = get_frame_arch (frame);
  for (int reg : { AMDGPU_SP, AMDGPU_FP, AMDGPU_BP })
    if (amdgpu_wave::current ().scalar_regnum (arch, reg)
	== dwarf_reg_to_regnum (arch, number))
      return reg;
  return {};
}

/* Work out the facts of FRAME.  */

static frame_facts
find_frame_facts (const frame_info_ptr &frame)
{
  frame_facts facts { amdgpu_active_lanes (frame) };
  CORE_ADDR pc = get_frame_address_in_block (frame);
  if (pc < amdgpu_prologue_end (pc).value_or (0))
    {
      facts.why_no_base = _("the function's prologue has not finished");
      return facts;
    }

  const block *block = get_frame_block (frame, nullptr);
  symbol *function = block == nullptr ? nullptr : block->linkage_function ();
  const amdgpu_function *analysis = amdgpu_find_function (pc);
  if (function != nullptr && function->block_ops () != nullptr)
    {
      int number = dwarf_block_to_dwarf_reg
	(func_get_frame_base_dwarf_block (function, pc));
      if (auto reg = stack_register (frame, number); reg.has_value ())
	facts.base = amdgpu_stack_offset (frame, *reg);
    }
  else if (analysis != nullptr && analysis->is_kernel ())
    facts.base = 0;

  facts.why_no_base
    = (gdbarch_stack_frame_destroyed_p (get_frame_arch (frame), pc)
       && analysis->state_at (pc).scalars[AMDGPU_FP].is_known ()
       ? _("the function has given up its frame")
       : _("the function's frame cannot be found from its instructions"));
  return facts;
}

/* Return the facts of FRAME.  The last are kept, since a condition needs them
   for each lane.  */

static frame_facts
get_frame_facts (const frame_info_ptr &frame)
{
  static std::pair<unsigned int, frame_info *> last_key;
  static frame_facts last;

  std::pair key (get_frame_cache_generation (), frame.get ());
  if (key != last_key)
    {
      last = find_frame_facts (frame);
      last_key = key;
    }
  return last;
}

/* Makes a standard location for one lane of a frame.  */

class location_translator
{
public:
  /* FRAME may be null if the location does not need it.  */
  location_translator (const frame_info_ptr &frame, type *type)
    : m_frame (frame),
      m_type (check_typedef (type))
  {}

  /* Return true if PIECE is in private memory.  */
  bool is_private (const location_piece &piece) const;

  /* Return the generic address of PIECE, which is in private memory.  */
  CORE_ADDR private_address (const location_piece &piece) const;

  /* Append the translation of PIECE to the result.  */
  void translate (const location_piece &piece);

  byte_view result () const
  { return m_result; }

private:
  frame_facts facts () const;
  uint32_t frame_base () const;
  int lane_in (int number) const;
  uint32_t read_register (int number) const;
  bool is_in_register (const location_piece &piece) const;
  void translate_register (int number, ULONGEST size);
  void translate_op (const dwarf_op &op, ULONGEST size);
  void emit (int atom, std::initializer_list<ULONGEST> operands);

  frame_info_ptr m_frame;
  type *m_type;
  gdb::byte_vector m_result;
};

/* Return the facts of the frame, provided that the current lane is active in
   it.  */

frame_facts
location_translator::facts () const
{
  if (m_frame == nullptr)
    error (_("No frame selected."));

  frame_facts facts = get_frame_facts (m_frame);
  require_current_lane_in (facts.active);
  return facts;
}

/* Return the offset of the frame base in private memory.  */

uint32_t
location_translator::frame_base () const
{
  frame_facts known = facts ();
  if (!known.base.has_value ())
    throw_error (NOT_AVAILABLE_ERROR, "%s", known.why_no_base);
  return *known.base;
}

/* Return which 32 bits of the DWARF register NUMBER are the current lane's.  */

int
location_translator::lane_in (int number) const
{
  facts ();
  gdbarch *arch = get_frame_arch (m_frame);
  int regnum = dwarf_reg_to_regnum_or_error (arch, number);
  return register_type (arch, regnum)->is_vector () ? current_lane () : 0;
}

/* Return the current lane's value of the DWARF register NUMBER.  */

uint32_t
location_translator::read_register (int number) const
{
  int lane = lane_in (number);
  int regnum = dwarf_reg_to_regnum_or_error (get_frame_arch (m_frame), number);
  std::optional<uint32_t> word = amdgpu_register_word (m_frame, regnum, lane);
  if (!word.has_value ())
    error_value_optimized_out ();
  return *word;
}

/* Return true if PIECE is held in a register.

   Since clang 22 names an address space for everything, it writes that just as
   it does an object that the register points to.  But only a class is ever
   passed or returned by address, and then not in pieces.  */

bool
location_translator::is_in_register (const location_piece &piece) const
{
  if (piece.ops.size () != 1)
    return false;

  const dwarf_op &op = piece.ops[0];
  if (op.atom == DW_OP_regx)
    return true;
  if (op.atom != DW_OP_bregx || op.offset != 0
      || !piece.address_space.has_value ()
      || stack_register (m_frame, op.number).has_value ())
    return false;

  if (piece.size.has_value () || is_scalar_type (m_type))
    return true;
  if (m_type->length () <= 4)
    unsupported_location ();
  return false;
}

bool
location_translator::is_private (const location_piece &piece) const
{
  const std::vector<dwarf_op> &ops = piece.ops;
  return (!ops.empty ()
	  && (ops[0].atom == DW_OP_fbreg || ops[0].atom == DW_OP_bregx)
	  && ops.back ().atom != DW_OP_stack_value && !is_in_register (piece));
}

CORE_ADDR
location_translator::private_address (const location_piece &piece) const
{
  const dwarf_op &first = piece.ops[0];
  std::optional<uint32_t> base;
  if (first.atom == DW_OP_fbreg)
    base = frame_base ();
  else if (auto reg = stack_register (m_frame, first.number); reg.has_value ())
    {
      frame_base ();
      base = amdgpu_stack_offset (m_frame, *reg);
    }

  uint32_t offset = first.offset;
  offset += base.has_value () ? *base : read_register (first.number);
  for (size_t i = 1; i < piece.ops.size (); ++i)
    if (piece.ops[i].atom == DW_OP_plus_uconst)
      offset += piece.ops[i].number;
    else if (piece.ops[i].atom == DW_OP_deref)
      {
	/* The object is the caller's.  Whether the pointer is a generic or a
	   private one, its first four bytes are the offset.  */
	offset = read_memory_unsigned_integer (amdgpu_private_address (offset),
					       4, BFD_ENDIAN_LITTLE);
      }
    else
      unsupported_location ();

  return amdgpu_private_address (offset);
}

/* Append the operation ATOM, whose OPERANDS are in ULEB128.  */

void
location_translator::emit (int atom, std::initializer_list<ULONGEST> operands)
{
  m_result.push_back (atom);
  for (ULONGEST operand : operands)
    {
      for (; operand >= 0x80; operand >>= 7)
	m_result.push_back (operand | 0x80);
      m_result.push_back (operand);
    }
}

/* Append a piece of SIZE bytes that is in the DWARF register NUMBER.  */

void
location_translator::translate_register (int number, ULONGEST size)
{
  ULONGEST held = std::min<ULONGEST> (size, 4);
  emit (DW_OP_regx, { ULONGEST (number) });
  emit (DW_OP_bit_piece, { 8 * held, ULONGEST (32 * lane_in (number)) });
  if (held < size)
    emit (DW_OP_piece, { size - held });
}

/* Append OP, a step in the computation of a value of SIZE bytes, or of the
   address of a global variable.  */

void
location_translator::translate_op (const dwarf_op &op, ULONGEST size)
{
  if (op.atom == DW_OP_fbreg)
    emit (DW_OP_constu, { amdgpu_private_address (frame_base () + op.offset) });
  else if (op.atom == DW_OP_bregx && size <= 4)
    emit (DW_OP_constu, { uint32_t (read_register (op.number) + op.offset) });
  else if (op.atom == DW_OP_bregx || op.atom == DW_OP_regx
	   || op.atom == DW_OP_deref)
    unsupported_location ();
  else
    m_result.insert (m_result.end (), op.bytes.begin (), op.bytes.end ());
}

void
location_translator::translate (const location_piece &piece)
{
  ULONGEST size = piece.size.value_or (m_type->length ());
  if (is_in_register (piece))
    {
      translate_register (piece.ops[0].number, size);
      return;
    }

  if (is_private (piece))
    emit (DW_OP_constu, { private_address (piece) });
  else
    for (const dwarf_op &op : piece.ops)
      translate_op (op, size);

  if (piece.size.has_value ())
    emit (DW_OP_piece, { size });
}

/* Return the value of VAR in FRAME.  Its location is EXPR, from the unit
   that BATON names.  */

template<typename Baton>
static value *
read_location (symbol *var, const frame_info_ptr &frame,
	       const Baton &baton, byte_view expr)
{
  std::vector<location_piece> pieces = decode_location (expr);
  location_translator translator (frame, var->type ());
  if (pieces.size () == 1 && !pieces[0].size.has_value ())
    {
      if (pieces[0].address_space == OLD_SHARED_SPACE)
	return amdgpu_read_shared_variable (var);
      if (translator.is_private (pieces[0]))
	return value_at_lazy (var->type (),
			      translator.private_address (pieces[0]));
    }

  for (const location_piece &piece : pieces)
    {
      if (piece.address_space == OLD_SHARED_SPACE)
	unsupported_location ();
      translator.translate (piece);
    }
  return dwarf2_evaluate_loc_desc (var->type (), frame, translator.result (),
				   baton.per_cu, baton.per_objfile);
}

/* Return the value of VAR, or nullptr if it has no DWARF location.  */

static value *
read_located_variable (symbol *var, const frame_info_ptr &frame)
{
  if (var->computed_ops () == &dwarf2_locexpr_funcs)
    {
      auto *baton = (dwarf2_locexpr_baton *) SYMBOL_LOCATION_BATON (var);
      return read_location (var, frame, *baton, baton->expr ());
    }

  if (var->computed_ops () == &dwarf2_loclist_funcs)
    {
      auto *baton = (dwarf2_loclist_baton *) SYMBOL_LOCATION_BATON (var);
      CORE_ADDR pc = get_frame_address_in_block (frame);
      return read_location (var, frame, *baton,
			    dwarf2_find_location_expression (baton, pc));
    }

  return nullptr;
}

/* See amdgpu-location.h.  */

value *
amdgpu_read_variable (symbol *var, const frame_info_ptr &frame)
{
  if (amdgpu_may_be_unlocated_shared (var))
    return amdgpu_read_shared_variable (var);

  try
    {
      return read_located_variable (var, frame);
    }
  catch (const gdb_exception_error &ex)
    {
      if (ex.error != OPTIMIZED_OUT_ERROR)
	throw;
      return value::allocate_optimized_out (var->type ());
    }
}
