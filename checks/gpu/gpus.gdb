# build: hipcc kernels.hip
# only: several-gpus

# check several-gpus: one breakpoint stops the same kernel on two GPUs.
break work_out
run work second-gpu work
# expect: hit Breakpoint 1...work_out
set $first = $pc
continue
# expect: the total is 42
# expect: hit Breakpoint 1...work_out
print $pc != $first
# expect:  = true
next
# expect: // the second line
tbreak job_done
continue
# expect: the total is 42
delete
continue
# expect: exited normally]
