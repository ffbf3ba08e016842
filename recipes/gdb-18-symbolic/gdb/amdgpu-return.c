/* The values that AMDGPU functions return.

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

/* A value comes back in v0 and the registers after it, four bytes in each
   lane of each.  How an aggregate is spread over them follows from
   AMDGPUABIInfo::classifyReturnType in clang.  */

#include "amdgpu-return.h"

#include "amdgpu-frame.h"
#include "amdgpu-wave.h"
#include "gdbarch.h"
#include "gdbtypes.h"
#include "lane.h"
#include "language.h"
#include "regcache.h"
#include "value.h"

/* Clang returns an aggregate in memory if it counts more registers than this
   for it.  */

constexpr int MAX_RETURN_REGISTERS = 16;

/* The bytes of a value that one register holds.  */

struct register_part
{
  ULONGEST offset;
  ULONGEST size;
};

using register_parts = std::vector<register_part>;

/* Append to PARTS the SIZE bytes at OFFSET, in consecutive registers.  */

static void
append_words (register_parts &parts, ULONGEST offset, ULONGEST size)
{
  for (ULONGEST done = 0; done < size; done += 4)
    parts.push_back ({ offset + done, std::min<ULONGEST> (size - done, 4) });
}

/* Return true if TYPE is made of scalars of whole words, with no gaps.  It
   then takes consecutive registers, whichever way clang divides it.  */

static bool
is_dense (type *type)
{
  type = check_typedef (type);
  if (type->code () == TYPE_CODE_ARRAY)
    return is_dense (type->target_type ());
  if (type->code () != TYPE_CODE_STRUCT && type->code () != TYPE_CODE_UNION)
    return type->length () % 4 == 0;

  ULONGEST covered = 0;
  for (const field &member : type->fields ())
    if (!member.is_static ())
      {
	if (member.bitsize () != 0 || !is_dense (member.type ()))
	  return false;

	ULONGEST size = check_typedef (member.type ())->length ();
	covered = (type->code () == TYPE_CODE_UNION
		   ? std::max (covered, size) : covered + size);
      }
  return covered == type->length ();
}

/* Append to PARTS those of the object of TYPE at OFFSET, each of whose scalars
   begins a new register.  Return false if the debug information does not tell
   how clang divides TYPE.  */

static bool
append_scalars (register_parts &parts, type *type, ULONGEST offset)
{
  type = check_typedef (type);
  if (is_dense (type) || (is_scalar_type (type) && !type->is_vector ()))
    {
      append_words (parts, offset, type->length ());
      return true;
    }

  if (type->code () == TYPE_CODE_ARRAY && !type->is_vector ())
    {
      ULONGEST stride = check_typedef (type->target_type ())->length ();
      for (ULONGEST at = 0; at < type->length (); at += stride)
	if (!append_scalars (parts, type->target_type (), offset + at))
	  return false;
      return true;
    }

  if (type->code () != TYPE_CODE_STRUCT || TYPE_N_BASECLASSES (type) != 0)
    return false;

  /* Padding beyond the natural would be a member of its own.  */
  ULONGEST end = 0, alignment = 1;
  for (const field &member : type->fields ())
    if (!member.is_static ())
      {
	ULONGEST own = std::max (type_align (member.type ()), 1u);
	ULONGEST at = align_up (end, own);
	if (member.bitsize () != 0 || member.loc_bitpos () != 8 * at
	    || !append_scalars (parts, member.type (), offset + at))
	  return false;

	end = at + check_typedef (member.type ())->length ();
	alignment = std::max (alignment, own);
      }
  return align_up (end, alignment) == type->length ();
}

/* Return the number of registers that clang counts for TYPE.  It counts an
   array as packed, and leaves out base classes.  */

static ULONGEST
count_registers (type *type)
{
  type = check_typedef (type);
  if (type->code () != TYPE_CODE_STRUCT && type->code () != TYPE_CODE_UNION)
    return (type->length () + 3) / 4;

  ULONGEST count = 0;
  for (int i = TYPE_N_BASECLASSES (type); i < type->num_fields (); ++i)
    if (!type->field (i).is_static ())
      count += count_registers (type->field (i).type ());
  return count;
}

/* Return true if TYPE is a vector of bytes, or wraps one.  Those are not
   packed into registers as other small values are.  */

static bool
is_byte_vector (type *type)
{
  type = check_typedef (type);
  if (type->code () == TYPE_CODE_STRUCT && type->num_fields () == 1)
    return is_byte_vector (type->field (0).type ());
  return (type->code () == TYPE_CODE_ARRAY && type->is_vector ()
	  && check_typedef (type->target_type ())->length () == 1);
}

/* Return the parts of a returned value of TYPE, from v0 on.  Return none if it
   is in memory, or if that is not certain.  */

static register_parts
returned_parts (type *type)
{
  /* LLVM falls back on memory if it runs out of registers.  */
  constexpr size_t available_registers = 32;

  register_parts parts;
  if (!language_pass_by_reference (type).trivially_copyable
      || is_byte_vector (type))
    return {};
  if (type->length () <= 8)
    append_words (parts, 0, type->length ());
  else if (count_registers (type) > MAX_RETURN_REGISTERS
	   || !append_scalars (parts, type, 0)
	   || parts.size () > available_registers)
    return {};
  return parts;
}

/* Implement gdbarch_return_value_as_value.  Read the current lane's value,
   and write that of every lane that returns.  */

static return_value_convention
amdgpu_return_value (gdbarch *arch, value *, type *valtype, regcache *regs,
		     value **read_value, const gdb_byte *writebuf)
{
  register_parts parts = returned_parts (check_typedef (valtype));
  if (parts.empty ())
    return RETURN_VALUE_STRUCT_CONVENTION;
  if (regs == nullptr)
    return RETURN_VALUE_REGISTER_CONVENTION;

  const amdgpu_wave &wave = amdgpu_wave::current ();
  if (read_value != nullptr)
    {
      *read_value = value::allocate (valtype);
      for (int i = 0; i < parts.size (); ++i)
	regs->cooked_read_part (wave.vgpr_regnum (arch, i), 4 * current_lane (),
				(*read_value)->contents_raw ()
				  .slice (parts[i].offset, parts[i].size));
    }

  if (writebuf != nullptr)
    {
      /* The caller may count on a narrow integer having been extended.  */
      bool is_negative = (is_integral_type (valtype)
			  && unpack_long (valtype, writebuf) < 0);
      lane_mask active = amdgpu_active_lanes ();
      for (int i = 0; i < parts.size (); ++i)
	{
	  gdb_byte word[4];
	  memset (word, is_negative ? 0xff : 0, sizeof (word));
	  memcpy (word, writebuf + parts[i].offset, parts[i].size);
	  for (int lane = 0; lane < wave.lane_count (); ++lane)
	    if (has_lane (active, lane))
	      regs->cooked_write_part (wave.vgpr_regnum (arch, i), 4 * lane,
				       word);
	}
    }

  return RETURN_VALUE_REGISTER_CONVENTION;
}

/* See amdgpu-return.h.  */

void
amdgpu_init_return_values (gdbarch *arch)
{
  set_gdbarch_return_value_as_value (arch, amdgpu_return_value);
}
