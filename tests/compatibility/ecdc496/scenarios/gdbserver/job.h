struct job {
  int left[4], right[4], result;
  volatile int waiting, released;
};
