/* Architectures whose threads have lanes.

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

#include "simt.h"

#include "gdbarch.h"
#include "gdbthread.h"
#include "inferior.h"
#include "target.h"

static const registry<gdbarch>::key<const simt_ops *> simt_ops_key;

/* See simt.h.  */

void
set_simt_ops (gdbarch *arch, const simt_ops *ops)
{
  simt_ops_key.emplace (arch, ops);
}

/* See simt.h.  */

const simt_ops *
get_simt_ops (gdbarch *arch)
{
  const simt_ops **ops = simt_ops_key.get (arch);
  return ops == nullptr ? nullptr : *ops;
}

/* See simt.h.  */

const simt_ops *
current_simt_ops ()
{
  thread_info *thread = current_inferior ()->find_thread (inferior_ptid);
  if (thread == nullptr || thread->state () == THREAD_EXITED)
    return nullptr;

  try
    {
      return get_simt_ops (target_thread_architecture (inferior_ptid));
    }
  catch (const gdb_exception_error &)
    {
      /* The thread is gone, and the target has yet to report that.  */
      return nullptr;
    }
}
