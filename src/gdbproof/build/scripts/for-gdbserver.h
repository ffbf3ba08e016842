/* What all of gdbserver/ includes.  */

#include "server.h"
