// Starts the HSA runtime and shuts it down, twice.
#include <hsa/hsa.h>

int rounds;

static void runtime_started(void) {}

static void runtime_ended(void) {}

int main(void) {
  while (rounds < 2) {
    if (hsa_init() != HSA_STATUS_SUCCESS)
      return 1;
    runtime_started();
    hsa_shut_down();
    runtime_ended();
    ++rounds;
  }
  return 0;
}
