/* Looking up names in AMDGPU code.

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

/* GDB's usual search finds the wrong thing for two kinds of name.

   HIP's headers declare threadIdx and its kin as empty objects whose members
   are calls.  The symbols of this file hide those, and take their values from
   the wave's dispatch.

   A __device__ variable has a namesake in the host's program, which only
   stands for it in calls to the runtime.  */

#include "amdgpu-lookup.h"

#include "amdgpu-tdep.h"
#include "amdgpu-wave.h"
#include "block.h"
#include "extract-store-integer.h"
#include "lane.h"
#include "objfiles.h"
#include "symtab.h"
#include "value.h"

#include <map>

/* A built-in variable.  */

struct builtin_variable
{
  const char *name;
  amdgpu_dim3 (*get) (const amdgpu_wave &wave);
};

static const builtin_variable builtin_variables[] = {
  { "threadIdx",
    [] (const amdgpu_wave &wave) { return wave.work_item (current_lane ()); } },
  { "blockIdx",
    [] (const amdgpu_wave &wave) { return wave.launch ().group_position; } },
  { "blockDim",
    [] (const amdgpu_wave &wave) { return wave.launch ().group_size; } },
  { "gridDim",
    [] (const amdgpu_wave &wave) { return wave.launch ().group_count; } },
};

/* Implement symbol_computed_ops::read_variable.  */

static value *
read_builtin (symbol *var, const frame_info_ptr &)
{
  auto *builtin = (const builtin_variable *) SYMBOL_LOCATION_BATON (var);
  amdgpu_dim3 numbers = builtin->get (amdgpu_wave::current ());

  value *result = value::allocate (var->type ());
  for (int i = 0; i < numbers.size (); ++i)
    store_unsigned_integer (result->contents_raw ().slice (4 * i, 4),
			    BFD_ENDIAN_LITTLE, numbers[i]);
  return result;
}

/* Implement symbol_computed_ops::describe_location.  */

static void
describe_builtin (symbol *, CORE_ADDR, ui_file *stream)
{
  gdb_printf (stream, _("computed from the wave's dispatch"));
}

/* Implement the symbol_computed_ops that generate code.  */

template<typename... Args>
static void
refuse_to_compile (symbol *var, Args...)
{
  error (_("`%s' has no location."), var->print_name ());
}

static const symbol_computed_ops builtin_ops = {
  read_builtin,
  nullptr,
  [] (symbol *) { return SYMBOL_NEEDS_REGISTERS; },
  describe_builtin,
  0,
  refuse_to_compile<agent_expr *, axs_value *>,
  refuse_to_compile<string_file *, gdbarch *, std::vector<bool> &, CORE_ADDR,
		    const char *>,
};

/* The location class of the symbols, as registered.  */

static int builtin_loc_class_index;

/* Return a new symbol for BUILTIN in FILE.  */

static symbol *
make_builtin_symbol (const builtin_variable &builtin, symtab *file)
{
  objfile *objfile = file->compunit ().objfile ();
  gdbarch *arch = objfile->arch ();
  type *dim3 = arch_composite_type (arch, "dim3", TYPE_CODE_STRUCT);
  for (const char *member : { "x", "y", "z" })
    append_composite_type_field (dim3, member,
				 builtin_type (arch)->builtin_unsigned_int);

  symbol *var = new (&objfile->objfile_obstack) symbol;
  var->set_language (language_c, &objfile->objfile_obstack);
  var->set_linkage_name (builtin.name);
  var->set_domain (VAR_DOMAIN);
  var->set_symtab (file);
  var->set_type (dim3);
  var->set_loc_class_index (builtin_loc_class_index);
  SYMBOL_LOCATION_BATON (var) = (void *) &builtin;
  return var;
}

/* The symbols that have been made for an objfile.  */

using builtin_symbols = std::map<const builtin_variable *, symbol *>;
static const registry<objfile>::key<builtin_symbols> symbols_key;

/* If NAME is a built-in variable, return its symbol for FUNCTION.  */

static symbol *
lookup_builtin (const char *name, const symbol *function)
{
  for (const builtin_variable &builtin : builtin_variables)
    if (streq (name, builtin.name))
      {
	symbol *&var = symbols_key.try_emplace (function->objfile ())[&builtin];
	if (var == nullptr)
	  var = make_builtin_symbol (builtin, function->symtab ());
	return var;
      }
  return nullptr;
}

/* Return the variable of CODE_OBJECT that has the name of HOST_VAR.  */

static block_symbol
lookup_namesake (objfile *code_object, const symbol *host_var)
{
  for (block_enum kind : { GLOBAL_BLOCK, STATIC_BLOCK })
    if (block_symbol found
	  = lookup_global_symbol_from_objfile (code_object, kind,
					       host_var->search_name (),
					       SEARCH_VAR_DOMAIN);
	found.symbol != nullptr)
      return found;
  return {};
}

/* Return the variable that HOST_VAR stands for, if any.  Look first in the code
   object NEAREST, if that is not null.  */

static block_symbol
lookup_device_variable (const symbol *host_var, objfile *nearest)
{
  block_symbol found {};
  if (nearest != nullptr)
    found = lookup_namesake (nearest, host_var);

  for (objfile &other : current_program_space->objfiles ())
    if (found.symbol == nullptr && &other != nearest
	&& is_amdgpu_arch (other.arch ()))
      found = lookup_namesake (&other, host_var);
  return found;
}

/* See amdgpu-lookup.h.  */

block_symbol
amdgpu_lookup_variable (const char *name, const block *block,
			block_symbol found)
{
  if (found.symbol != nullptr && found.block != nullptr
      && found.block->linkage_function () != nullptr)
    return found;

  if (block != nullptr && block->linkage_function () != nullptr)
    if (symbol *builtin = lookup_builtin (name, block->linkage_function ()))
      return { builtin, block->static_block () };

  if (found.symbol == nullptr || found.symbol->loc_class () != LOC_STATIC
      || is_amdgpu_arch (found.symbol->arch ()))
    return found;

  objfile *nearest = block == nullptr ? nullptr : block->objfile ();
  block_symbol device = lookup_device_variable (found.symbol, nearest);
  return device.symbol != nullptr ? device : found;
}

INIT_GDB_FILE (amdgpu_lookup)
{
  builtin_loc_class_index
    = register_symbol_computed_impl (LOC_COMPUTED, &builtin_ops);
}
