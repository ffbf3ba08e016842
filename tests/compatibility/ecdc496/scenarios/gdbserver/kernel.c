#include "job.h"

void dot_product(struct job *job) {
  int sum = 0;
  for (int index = 0; index < 4; ++index)
    sum += job->left[index] * job->right[index];
  job->result = sum;
  while (!job->released) job->waiting = 1;
}
