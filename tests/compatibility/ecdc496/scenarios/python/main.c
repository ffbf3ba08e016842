// Adds up a shopping list.
#include <stdio.h>

struct item {
  const char *name;
  int cents;
  struct item *next;
};

static int total(struct item *item) {
  return item ? item->cents + total(item->next) : 0;
}

int main(void) {
  struct item tea = {"tea", 310, NULL}, milk = {"milk", 95, &tea}, bread = {"bread", 240, &milk};
  printf("%d cents\n", total(&bread));
  return 0;
}
