// Waits until a debugger lets it go.
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

volatile int ticket;
int desk = 17;

int main(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // Under Yama, only an ancestor may attach otherwise.
  printf("process %d is waiting\n", getpid());
  fflush(stdout);
  while (!ticket)
    usleep(1000);
  printf("released with ticket %d\n", ticket);
  return 0;
}
