/* Variables in the shared memory of an AMDGPU work-group.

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

/* LLVM packs the __shared__ variables that a kernel uses into one structure,
   and drops their addresses from the debug information as it does so.  The
   size of that structure is in the kernel descriptor.  */

#include "amdgpu-shared.h"

#include "amdgpu-memory.h"
#include "amdgpu-wave.h"
#include "block.h"
#include "dwarf2.h"
#include "dwarf2/loc.h"
#include "inferior.h"
#include "minsyms.h"
#include "value.h"

/* Return true if VAR is in its function's frame wherever it is in scope.  */

static bool
is_in_frame (const symbol *var)
{
  if (var->computed_ops () != &dwarf2_locexpr_funcs)
    return false;

  auto *baton = (const dwarf2_locexpr_baton *) SYMBOL_LOCATION_BATON (var);
  return baton->size != 0 && baton->data[0] == DW_OP_fbreg;
}

/* Return true if FUNCTION keeps its scalars in its frame, as it does when it
   was compiled without optimization.  Then none of them is optimized out.  */

static bool
is_unoptimized (const symbol *function)
{
  bool any_in_frame = false;
  for (symbol *var : block_iterator_range (function->value_block ()))
    if (var->domain () == VAR_DOMAIN
	&& is_scalar_type (check_typedef (var->type ())))
      {
	if (is_in_frame (var))
	  any_in_frame = true;
	else if (var->is_argument () || var->computed_ops () != nullptr)
	  return false;
      }
  return any_in_frame;
}

/* Return true if TYPE, or the elements of the array that it is, are const.  */

static bool
is_const (type *type)
{
  for (type = check_typedef (type); type->code () == TYPE_CODE_ARRAY;
       type = check_typedef (type->target_type ()))
    if (type->is_const ())
      return true;
  return type->is_const ();
}

/* If a function on the current wave's stack declares VAR, return it.  */

static const symbol *
find_declaring_function (const symbol *var)
{
  for (frame_info_ptr frame = get_current_frame (); frame != nullptr;
       frame = get_prev_frame (frame))
    for (const block *scope = get_frame_block (frame, nullptr);
	 scope != nullptr && scope->linkage_function () != nullptr;
	 scope = scope->superblock ())
      for (symbol *other : block_iterator_range (scope))
	if (other == var)
	  return scope->linkage_function ();
  return nullptr;
}

/* See amdgpu-shared.h.  */

bool
amdgpu_may_be_unlocated_shared (symbol *var)
{
  /* GDB would go on to find the copy that clang makes for the host.  */
  if (var->loc_class () == LOC_UNRESOLVED)
    return (lookup_minimal_symbol_linkage (var->linkage_name (),
					   var->objfile (), true).minsym
	    == nullptr);

  if (var->loc_class () != LOC_OPTIMIZED_OUT || var->is_argument ()
      || !ptid_is_gpu (inferior_ptid) || is_const (var->type ()))
    return false;

  const amdgpu_wave &wave = amdgpu_wave::current ();
  if (!wave.has_launch ()
      || var->type ()->length () > wave.launch ().static_shared_size)
    return false;

  const symbol *function = find_declaring_function (var);
  if (function == nullptr)
    return true;

  /* Clang 17 does not locate the object that a function will return.  */
  return (is_unoptimized (function)
	  && !types_equal (var->type (), function->type ()->target_type ()));
}

/* See amdgpu-shared.h.  */

value *
amdgpu_read_shared_variable (symbol *var)
{
  const amdgpu_launch &launch = amdgpu_wave::current ().launch ();

  /* The kernel has room for the variables of each function on its stack.  If
     this one takes up all the room, it comes first.  */
  if (var->type ()->length () == launch.static_shared_size
      && find_declaring_function (var) != nullptr)
    return value_at_lazy (var->type (), amdgpu_shared_address (0));

  throw_error (NOT_AVAILABLE_ERROR,
	       _("the compiler did not record where `%s' is; use a pointer "
		 "to it, or examine the %s bytes of shared memory at $_shared"),
	       var->print_name (), pulongest (launch.shared_size));
}

/* Return the value of $_shared.  */

static value *
make_shared_value (gdbarch *arch, internalvar *, void *)
{
  if (!ptid_is_gpu (inferior_ptid))
    return value::allocate (builtin_type (arch)->builtin_void);
  return value_from_pointer (builtin_type (arch)->builtin_data_ptr,
			     amdgpu_shared_address (0));
}

INIT_GDB_FILE (amdgpu_shared)
{
  static const internalvar_funcs funcs = { make_shared_value };
  create_internalvar_type_lazy ("_shared", &funcs, nullptr);
}
