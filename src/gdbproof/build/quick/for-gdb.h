/* What most of gdb/ includes, beyond defs.h.  The guards allow for headers that move between versions.  */

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#if __has_include ("arch-utils.h")
#include "arch-utils.h"
#endif
#if __has_include ("block.h")
#include "block.h"
#endif
#if __has_include ("breakpoint.h")
#include "breakpoint.h"
#endif
#if __has_include ("cli/cli-cmds.h")
#include "cli/cli-cmds.h"
#endif
#if __has_include ("cli/cli-decode.h")
#include "cli/cli-decode.h"
#endif
#if __has_include ("cli/cli-style.h")
#include "cli/cli-style.h"
#endif
#if __has_include ("cli/cli-utils.h")
#include "cli/cli-utils.h"
#endif
#if __has_include ("complaints.h")
#include "complaints.h"
#endif
#if __has_include ("completer.h")
#include "completer.h"
#endif
#if __has_include ("event-top.h")
#include "event-top.h"
#endif
#if __has_include ("expression.h")
#include "expression.h"
#endif
#if __has_include ("extract-store-integer.h")
#include "extract-store-integer.h"
#endif
#if __has_include ("frame.h")
#include "frame.h"
#endif
#if __has_include ("gdb_bfd.h")
#include "gdb_bfd.h"
#endif
#if __has_include ("gdbarch.h")
#include "gdbarch.h"
#endif
#if __has_include ("gdbcore.h")
#include "gdbcore.h"
#endif
#if __has_include ("gdbsupport/selftest.h")
#include "gdbsupport/selftest.h"
#endif
#if __has_include ("gdbthread.h")
#include "gdbthread.h"
#endif
#if __has_include ("gdbtypes.h")
#include "gdbtypes.h"
#endif
#if __has_include ("inferior.h")
#include "inferior.h"
#endif
#if __has_include ("infrun.h")
#include "infrun.h"
#endif
#if __has_include ("interps.h")
#include "interps.h"
#endif
#if __has_include ("language.h")
#include "language.h"
#endif
#if __has_include ("linespec.h")
#include "linespec.h"
#endif
#if __has_include ("objfiles.h")
#include "objfiles.h"
#endif
#if __has_include ("observable.h")
#include "observable.h"
#endif
#if __has_include ("regcache.h")
#include "regcache.h"
#endif
#if __has_include ("source.h")
#include "source.h"
#endif
#if __has_include ("symfile.h")
#include "symfile.h"
#endif
#if __has_include ("symtab.h")
#include "symtab.h"
#endif
#if __has_include ("target-descriptions.h")
#include "target-descriptions.h"
#endif
#if __has_include ("target.h")
#include "target.h"
#endif
#if __has_include ("top.h")
#include "top.h"
#endif
#if __has_include ("typeprint.h")
#include "typeprint.h"
#endif
#if __has_include ("ui-out.h")
#include "ui-out.h"
#endif
#if __has_include ("ui.h")
#include "ui.h"
#endif
#if __has_include ("valprint.h")
#include "valprint.h"
#endif
#if __has_include ("value.h")
#include "value.h"
#endif
#if __has_include ("xml-support.h")
#include "xml-support.h"
#endif
