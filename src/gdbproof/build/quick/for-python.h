/* What gdb/python/ includes.  */

#include "/gdbproof/for-gdb.h"
#include "python/python-internal.h"
