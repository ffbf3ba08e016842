// Counts the steps of the Collatz sequence from 6, with a rule that it loads late.
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  int (*follow)(int) = (int (*)(int))dlsym(dlopen("./rule.so", RTLD_NOW), "follow");
  int steps = 0;
  for (int number = 6; number != 1; number = follow(number))
    ++steps;
  printf("%d steps\n", steps);
  return 0;
}
