/* Stands in for GDB: it links amd-dbgapi, and says which version it found.  */
#include <amd-dbgapi/amd-dbgapi.h>
#include <stdio.h>

int
main (void)
{
  uint32_t major, minor, patch;
  amd_dbgapi_get_version (&major, &minor, &patch);
  printf ("stand-in from %s with amd-dbgapi %u.%u\n", __FILE__, major, minor);
  return 0;
}
