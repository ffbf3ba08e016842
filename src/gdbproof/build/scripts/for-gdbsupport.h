/* What all of gdbsupport/ includes.  */

#include "gdbsupport/common-defs.h"

#include <algorithm>
#include <string>
#include <vector>
