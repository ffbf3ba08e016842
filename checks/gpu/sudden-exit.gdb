# build: hipcc corners.hip -O1

# check sudden-exit: `continue` reports the exit of a program that ends before GDB has resumed all its threads.
tbreak all_spinning
run leave
# expect: breakpoint 1, all_spinning
continue
# expect: exited normally]
