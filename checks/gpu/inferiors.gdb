# build: hipcc kernels.hip
# only: several-processes

# check several-processes: two inferiors each have a stopped wave, and each can finish.
break work_out
run work
# expect: hit Breakpoint 1...work_out
add-inferior -exec kernels
inferior 2
run work
# expect: Thread 2...hit Breakpoint 1...work_out
info threads
# expect:   1...<wave>...work_out
# expect: * 2...<wave>...work_out
continue
# expect: the total is 42
# expect: [Inferior 2 ...exited normally]
inferior 1
continue
# expect: the total is 42
# expect: [Inferior 1 ...exited normally]
