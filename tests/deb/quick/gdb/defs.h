#include <stdio.h>
#include "config.h"
int answer ();
const char *version ();
