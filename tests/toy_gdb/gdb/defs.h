#ifndef DEFS_H
#define DEFS_H
#include "config.h"
#define EXTRA 0
int answer ();
const char *precise_memory ();
#endif
