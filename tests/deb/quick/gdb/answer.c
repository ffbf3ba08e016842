#include "value.h"
int answer () { return ANSWER + EXTRA; }
