# build: hipcc kernels.hip

# check non-stop: a wave stops at a breakpoint while the host and another kernel run on.
set non-stop on
break work_out
run spin-and-work
# expect: hit Breakpoint 1...work_out
info threads
# expect: "kernels"...(running)
# expect: <wave>...(running)
# expect: <wave>...work_out
thread apply all -q -s set $stopped = $_thread + 0 * $s0
thread $stopped
next
# expect: // the second line
tbreak job_done
continue
# expect: the total is 42
