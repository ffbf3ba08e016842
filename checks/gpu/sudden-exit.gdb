# build: hipcc corners.hip -O1

# check sudden-exit: `continue` reports the exit of a program that ends before GDB has resumed all its threads.
tbreak all_spinning
run leave
# expect: breakpoint 1, all_spinning
continue
# expect: exited normally]

# check exit-during-event: the exit is reported of a program that ends while GDB handles a breakpoint of its other thread.
break late_event if (may_leave = true) && $_shell("sleep 0.5")
run leave-thread
# expect: exited normally]

# check exit-during-wave-event: so is that of a program that ends while its waves hit a breakpoint.
delete
break store_seven if (*$may_leave = true) && $_shell("sleep 0.5")
tbreak main
run leave-waves
set $may_leave = &may_leave
continue
# expect: exited normally]
