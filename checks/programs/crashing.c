// Leaves something on the heap and on the stack, then writes through a null pointer.
#include <string.h>

static void store(int *where, int value) {
  *where = value; // the fault
}

int main(void) {
  char *note = strdup("on the heap");
  int sizes[] = {2, 3, 5};
  store(NULL, sizes[2] + *note);
  return 0;
}
