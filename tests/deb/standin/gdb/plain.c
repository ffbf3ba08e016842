/* Stands in for a GDB that needs no library.  */
#include <stdio.h>
#include "greeting.h"

int
main (void)
{
  puts (GREETING);
  return 0;
}
