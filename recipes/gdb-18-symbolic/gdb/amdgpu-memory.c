/* The private and shared memory of an AMDGPU wave.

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

#include "amdgpu-memory.h"

#include "amdgpu-wave.h"
#include "arch-utils.h"
#include "extract-store-integer.h"
#include "gdbarch.h"
#include "gdbcore.h"
#include "inferior.h"
#include "lane.h"

#include <map>

/* DWARF address spaces, from "Address Space Identifier" in LLVM's
   AMDGPUUsage.  */

enum dwarf_address_space
{
  SPACE_GENERIC = 1,
  SPACE_LOCAL = 3,
  SPACE_PRIVATE_LANE = 5,
  SPACE_PRIVATE_WAVE = 6,
};

/* Return amd-dbgapi's handle of the current wave's address space SPACE.  */

static amd_dbgapi_address_space_id_t
address_space_id (dwarf_address_space space)
{
  auto architecture = amdgpu_query<amd_dbgapi_architecture_id_t>
    (amd_dbgapi_wave_get_info, amdgpu_wave::current ().id (),
     AMD_DBGAPI_WAVE_INFO_ARCHITECTURE);

  amd_dbgapi_address_space_id_t id;
  amd_dbgapi_status_t status
    = amd_dbgapi_dwarf_address_space_to_address_space (architecture, space,
						       &id);
  if (status != AMD_DBGAPI_STATUS_SUCCESS)
    error (_("amd-dbgapi lacks address space %d (%s)"), space,
	   get_status_string (status));
  return id;
}

/* Return the generic address at which SPACE begins for the current wave.  */

static CORE_ADDR
fetch_aperture (dwarf_address_space space)
{
  amd_dbgapi_segment_address_t address;
  amd_dbgapi_size_t size;
  amd_dbgapi_status_t status
    = amd_dbgapi_convert_address_space (amdgpu_wave::current ().id (), 0,
					address_space_id (space), 0,
					address_space_id (SPACE_GENERIC),
					&address, &size);
  if (status != AMD_DBGAPI_STATUS_SUCCESS)
    error (_("amd_dbgapi_convert_address_space failed (%s)"),
	   get_status_string (status));
  return address;
}

/* What was found out about the current wave since it, or any other thread,
   last ran.  A condition asks the same for each lane.  */

struct memory_cache
{
  unsigned int generation;
  ptid_t ptid;
  CORE_ADDR private_aperture;
  CORE_ADDR shared_aperture;

  /* The results of amdgpu_read_private_row.  */
  std::map<uint32_t, gdb::byte_vector> private_rows;
};

/* Return the cache, having emptied it if it was out of date.  */

static memory_cache &
get_memory_cache ()
{
  static std::optional<memory_cache> cache;
  if (!cache.has_value () || cache->ptid != inferior_ptid
      || cache->generation != get_frame_cache_generation ())
    cache = memory_cache { get_frame_cache_generation (), inferior_ptid,
			   fetch_aperture (SPACE_PRIVATE_LANE),
			   fetch_aperture (SPACE_LOCAL) };
  return *cache;
}

/* See amdgpu-memory.h.  */

CORE_ADDR
amdgpu_private_address (uint32_t offset)
{
  return get_memory_cache ().private_aperture + offset;
}

/* See amdgpu-memory.h.  */

CORE_ADDR
amdgpu_shared_address (uint32_t offset)
{
  return get_memory_cache ().shared_aperture + offset;
}

/* Return true if ADDRESS is in the aperture that begins at BASE.  */

static bool
is_in (CORE_ADDR address, CORE_ADDR base)
{
  return address >> 32 == base >> 32;
}

/* See amdgpu-memory.h.  */

bool
amdgpu_in_aperture (CORE_ADDR address)
{
  /* The driver puts the apertures beyond what a process can map.  */
  if (!ptid_is_gpu (inferior_ptid) || address >> 48 == 0)
    return false;

  const memory_cache &cache = get_memory_cache ();
  return (is_in (address, cache.private_aperture)
	  || is_in (address, cache.shared_aperture));
}

/* Return the cached row of private memory at OFFSET, a multiple of four, or
   nullptr if it cannot be read.  */

static const gdb::byte_vector *
find_private_row (uint32_t offset)
{
  auto &rows = get_memory_cache ().private_rows;
  if (auto it = rows.find (offset); it != rows.end ())
    return &it->second;

  /* The lanes' private memories are interleaved, four bytes at a time.  */
  const amdgpu_wave &wave = amdgpu_wave::current ();
  gdb::byte_vector row (4 * wave.lane_count ());
  amd_dbgapi_size_t size = row.size ();
  if (amd_dbgapi_read_memory (get_amd_dbgapi_process_id (current_inferior ()),
			      wave.id (), 0,
			      address_space_id (SPACE_PRIVATE_WAVE),
			      ULONGEST (offset) * wave.lane_count (), &size,
			      row.data ()) != AMD_DBGAPI_STATUS_SUCCESS
      || size != row.size ())
    return nullptr;

  return &(rows[offset] = std::move (row));
}

/* See amdgpu-memory.h.  */

gdb::byte_vector
amdgpu_read_private_row (uint32_t offset)
{
  const gdb::byte_vector *row = find_private_row (offset);
  if (row == nullptr)
    memory_error (TARGET_XFER_E_IO, amdgpu_private_address (offset));
  /* With a polymorphic allocator, a byte_vector cannot be copied.  */
  return gdb::byte_vector (row->begin (), row->end ());
}

/* See amdgpu-memory.h.  */

target_xfer_status
amdgpu_xfer_aperture (gdb_byte *readbuf, const gdb_byte *writebuf,
		      CORE_ADDR address, ULONGEST len, ULONGEST *xfered_len)
{
  int lane = current_lane ();
  memory_cache &cache = get_memory_cache ();

  /* A scalar is likely to be wanted in the other lanes next.  */
  if (readbuf != nullptr && len <= 8 && is_in (address, cache.private_aperture))
    {
      const gdb::byte_vector *row = find_private_row (align_down (address, 4));
      if (row == nullptr)
	return TARGET_XFER_E_IO;

      *xfered_len = std::min<ULONGEST> (len, 4 - address % 4);
      memcpy (readbuf, &(*row)[4 * lane + address % 4], *xfered_len);
      return TARGET_XFER_OK;
    }

  amd_dbgapi_process_id_t process
    = get_amd_dbgapi_process_id (current_inferior ());
  amd_dbgapi_wave_id_t wave = amdgpu_wave::current ().id ();
  amd_dbgapi_address_space_id_t space = address_space_id (SPACE_GENERIC);
  amd_dbgapi_size_t size = len;
  amd_dbgapi_status_t status;
  if (readbuf != nullptr)
    status = amd_dbgapi_read_memory (process, wave, lane, space, address,
				     &size, readbuf);
  else
    {
      cache.private_rows.clear ();
      status = amd_dbgapi_write_memory (process, wave, lane, space, address,
					&size, writebuf);
    }

  *xfered_len = size;
  return (status == AMD_DBGAPI_STATUS_SUCCESS && size != 0
	  ? TARGET_XFER_OK : TARGET_XFER_E_IO);
}

/* GDB's address classes for the pointers of OpenCL that hold an offset of
   four bytes.  */

enum address_class { CLASS_GENERIC, CLASS_PRIVATE, CLASS_LOCAL };

/* The offset that is the null pointer in those classes.  */

constexpr uint32_t NULL_OFFSET = ~0u;

/* Return true if PRODUCER is a clang that numbers address classes in its own
   way, and not as address spaces.  A vendor's name may come first.  */

static bool
has_old_address_classes (const char *producer)
{
  static const char mark[] = "clang version ";
  const char *found = producer == nullptr ? nullptr : strstr (producer, mark);
  return found != nullptr && atoi (found + strlen (mark)) < 22;
}

/* See amdgpu-memory.h.  */

type *
amdgpu_pointer_in_address_class (type *pointer, int address_class,
				 const char *producer)
{
  bool is_old = has_old_address_classes (producer);
  if (address_class == (is_old ? 1 : SPACE_PRIVATE_LANE))
    pointer = make_type_with_address_class (pointer, CLASS_PRIVATE);
  else if (address_class == (is_old ? 2 : SPACE_LOCAL))
    pointer = make_type_with_address_class (pointer, CLASS_LOCAL);
  else
    return pointer;

  pointer->set_length (4);
  return pointer;
}

/* Implement gdbarch_pointer_to_address.  */

static CORE_ADDR
amdgpu_pointer_to_address (gdbarch *arch, type *type, const gdb_byte *buf)
{
  CORE_ADDR raw = unsigned_pointer_to_address (arch, type, buf);
  if (type->address_class () == CLASS_GENERIC)
    return raw;
  if (raw == NULL_OFFSET)
    return 0;
  return (type->address_class () == CLASS_PRIVATE
	  ? amdgpu_private_address (raw) : amdgpu_shared_address (raw));
}

/* Implement gdbarch_address_to_pointer.  */

static void
amdgpu_address_to_pointer (gdbarch *arch, type *type, gdb_byte *buf,
			   CORE_ADDR address)
{
  if (type->address_class () != CLASS_GENERIC && address == 0)
    address = NULL_OFFSET;
  unsigned_address_to_pointer (arch, type, buf, address);
}

/* Implement gdbarch_address_class_id_to_name.  */

static const char *
amdgpu_address_class_name (gdbarch *, unsigned int address_class)
{
  return (address_class == CLASS_PRIVATE ? "private"
	  : address_class == CLASS_LOCAL ? "local" : nullptr);
}

/* See amdgpu-memory.h.  */

void
amdgpu_init_pointers (gdbarch *arch)
{
  set_gdbarch_pointer_to_address (arch, amdgpu_pointer_to_address);
  set_gdbarch_address_to_pointer (arch, amdgpu_address_to_pointer);
  set_gdbarch_address_class_id_to_name (arch, amdgpu_address_class_name);
}
