// The program of the scripts in host/. Each check of control.gdb takes one round of the loop in main.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int entries[4] = {3, 5, 7, 11};

int doubled(int value) {
  return 2 * value; // in the callee
}

static int add_up(void) {
  int sum = 0; // the first line
  for (int i = 0; i < 4; ++i)
    sum += entries[i];
  sum = doubled(sum); // the call
  return sum;         // after the call
}

static void round_done(void) {}

volatile long counts[2];
volatile int stop;

static void *count(void *which) {
  while (!stop)
    ++counts[(long)which]; // counting
  return NULL;
}

static void both_counting(void) {}

static void on_signal(int number) { printf("handled signal %d\n", number); }

static void use_threads(void) {
  pthread_t threads[2];
  alarm(100); // Nothing else ends the threads if the debugger fails.
  for (long which = 0; which < 2; ++which)
    pthread_create(&threads[which], NULL, count, (void *)which);
  while (!counts[0] || !counts[1])
    usleep(1000);
  both_counting();
  for (int which = 0; which < 2; ++which)
    pthread_join(threads[which], NULL);
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "threads")) {
    use_threads();
  } else if (argc > 1 && !strcmp(argv[1], "events")) {
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    raise(SIGUSR1);
    kill(getppid(), SIGINT); // As Ctrl-C in the debugger's terminal does.
    sleep(100);
  } else if (argc > 1 && !strcmp(argv[1], "fork")) {
    if (!fork())
      return 0;
    wait(NULL);
    execl(argv[0], argv[0], NULL);
  } else {
    for (int round = 0; round < 10; ++round) {
      printf("the sum is %d\n", add_up());
      round_done();
    }
  }
  return 0;
}
