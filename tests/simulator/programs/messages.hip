// printf, and with an argument a failed assert.
#include <cassert>

#include "check.h"

int main(int count, char**) {
  on_gpu(1, 70, [=] __device__(int i) {
    if (i % 23 == 0) printf("thread %d: %s %.2f %#lx\n", i, "text", i / 4.0, 1UL << i % 64);
    assert(count == 1 || i != 5);
  });
}
