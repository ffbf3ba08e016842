# build: hipcc kernels.hip
# only: several-processes

# check several-children: the children of two runs each have a stopped wave, and each then runs to its end.
set follow-fork-mode child
break work_out
run fork work
# expect: Thread 2...hit Breakpoint 1...work_out
inferior 1
run fork work
# expect: Thread 3...hit Breakpoint 1...work_out
continue
# expect: [Inferior 3 ...exited normally]
inferior 2
continue
# expect: [Inferior 2 ...exited normally]
