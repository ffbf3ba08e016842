# build: hipcc kernels.hip
# only: several-processes

# check several-processes: two inferiors each have a stopped wave.
set non-stop on
break work_out
run work
# expect: hit Breakpoint 1...work_out
add-inferior -exec kernels
inferior 2
run work
# expect: Thread 2...hit Breakpoint 1...work_out
info threads 1.*
# expect: <wave>...work_out
info threads 2.*
# expect: <wave>...work_out
kill
# expect: [Inferior 2 ...killed]
