// A kernel with no host code, for code objects. It needs no header, so it compiles in a moment.
extern "C" __attribute__((global)) void add_offset(int *values, int offset) {
  int index = __builtin_amdgcn_workitem_id_x();
  if (index % 2) // the test
    values[index] += offset; // the body
}

// corners.hip has this name too.
extern "C" __attribute__((device, used)) void namesake(long) {}
