#include <stdio.h>

struct point {
  int x, y;
};

static int distance(struct point from, struct point to) {
  int across = to.x - from.x;
  int up = to.y - from.y;
  return across + up; // the result
}

int main(void) {
  struct point home = {1, 2}, work = {11, 34};
  printf("%d blocks\n", distance(home, work));
  return 3;
}
