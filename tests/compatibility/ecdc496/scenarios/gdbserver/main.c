// Runs a kernel as an accelerator's monitor does: copied to a fixed address, with no dynamic linker to
// tell GDB of it.
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "job.h"

#define LOAD_ADDRESS ((void *)0x20000000)

typedef void Kernel(struct job *);

struct job job = {.left = {1, 2, 3, 4}, .right = {10, 20, 30, 40}};

static Kernel *load(const char *path) {
  int file = open(path, O_RDONLY);
  char *image = mmap(LOAD_ADDRESS, lseek(file, 0, SEEK_END), PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
  if (image != LOAD_ADDRESS) {
    perror(path);
    exit(1);
  }
  return (Kernel *)(image + ((Elf64_Ehdr *)image)->e_entry);
}

// The host's side. It says when the kernel is in its endless loop, which is the moment for Ctrl-C.
static void *report(void *unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  while (!job.waiting)
    usleep(1000);
  puts("the kernel is waiting");
  fflush(stdout);
  while (!job.released)
    usleep(1000);
  return unused;
}

static void dispatch(Kernel *kernel) {
  kernel(&job);
}

int main(void) {
  pthread_t host;
  pthread_create(&host, NULL, report, NULL);
  dispatch(load("kernel.out"));
  pthread_join(host, NULL);
  printf("the dot product is %d\n", job.result);
  return 0;
}
