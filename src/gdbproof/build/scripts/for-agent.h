/* What the in-process agent includes.  */

#include "server.h"
