# Each check takes one launch of the kernel work_out.
# build: hipcc kernels.hip

# check backtrace: `bt` names a wave's function and line, and the host's threads keep their whole stacks.
tbreak work_out
run work work work work work work work work work work work work
# expect: [Switching to ...<wave>
bt
# expect: #0  work_out (...) at ...kernels.hip:
info frame
# expect:  pc = <hex> in work_out
thread apply 1 bt
# expect:  in run_job (job=<hex> "work") at ...kernels.hip:
# expect:  in main (

# check stepi: `stepi` runs exactly one instruction of the wave.
delete
tbreak work_out
continue
set $wave = $_thread
x/2i $pc
set $following = $_
stepi
print $pc == $following && $_thread == $wave
# expect:  = true

# check next: `next` goes from line to line.
delete
tbreak work_out
continue
# expect: // the first line
next
# expect: // the second line
next
# expect: // the call

# check step: `step` enters a function.
delete
tbreak work_out
continue
step 2
# expect: // the call
step
# expect: triple (...) at ...kernels.hip:

# check until: `until` runs to a later line, past a call.
delete
tbreak work_out
continue
until +3
# expect: // after the call

# check next-over-call: `next` steps over a call.
delete
tbreak work_out
continue
next 2
# expect: // the call
next
# expect: // after the call

# check backtrace-callers: `bt` and `up` find the kernel that called a function.
delete
tbreak triple
continue
# expect: // in the callee
bt
# expect: #0  triple (
# expect: #1  ...work_out (
up
# expect: // the call

# check finish: `finish` runs until a function returns.
delete
tbreak triple
continue
# expect: // in the callee
finish
# expect: work_out (...) at ...kernels.hip:

# check return: `return` pops a function's frame.
delete
tbreak triple
continue
# expect: // in the callee
return
frame
# expect: #0  ...work_out (

# check function-call: an expression can call a function in the wave.
delete
tbreak work_out
continue
# expect: // the first line
print triple(2)
# expect:  = 6<end>

# check kernel-variables: a kernel's variables can be printed.
delete
tbreak triple
continue
# expect: // in the callee
print value
# expect:  = 14<end>

# check step-to-exit: stepping past a wave's last instruction ends the wave, and GDB says so.
delete
tbreak work_out
continue
advance +4
# expect: }
set scheduler-locking on
stepi 100
# expect: Command aborted, thread exited.
set scheduler-locking off
thread 1
tbreak job_done
continue
# expect: the total is 42
continue
# expect: exited normally]
