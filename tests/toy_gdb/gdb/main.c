#include <stdio.h>

int main ()
{
  printf ("GNU gdb (toy) " VERSION "\n");
  printf ("AMDGPU precise memory access reporting is %s\n", precise_memory ());
  printf (GREETING " %d\n", answer ());
}
