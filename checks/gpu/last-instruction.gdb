# build: hipcc corners.hip -O1

# check breakpoint-on-last-instruction: every wave of 20 launches hits a breakpoint on s_endpgm, and goes on from it.
break last_instruction
ignore 1 1000
break job_done
run end end end
# expect: hit Breakpoint 2, job_done
info breakpoints 1
# expect: already hit 40 times
# The same again, with the breakpoint taken out for each step. GDB before 17 knows no other way.
set displaced-stepping off
continue
# never: Wave ?
info breakpoints 1
# expect: already hit 80 times

# check step-off-last-instruction: a step from a breakpoint on s_endpgm ends the wave, while the other threads run.
delete
tbreak last_instruction
continue
eval "break *$pc thread %d", $_thread
stepi
# expect: Command aborted, thread exited.
delete
thread 1
continue
# expect: exited normally]
