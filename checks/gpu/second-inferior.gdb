# Only one process uses the GPU at a time, so this runs on any GPU.
# build: hipcc corners.hip -O1

# check second-inferior: in all-stop mode, a second program starts while the first has a stopped wave.
break store_seven
run store store
# expect: hit Breakpoint 1...store_seven
add-inferior -exec corners
inferior 2
start store
# expect: Thread 2.1...main
inferior 1
continue
# expect: Thread 1...hit Breakpoint 1...store_seven
continue
# expect: [Inferior 1 ...exited normally]
inferior 2
continue
# expect: Thread 2...hit Breakpoint 1...store_seven
continue
# expect: [Inferior 2 ...exited normally]
