/* What most of gdbserver/ and gdbsupport/ includes, beyond the header that make passes with -include.  */

#include <algorithm>
#include <string>
#include <vector>
