# build: hipcc printing.hip -O1

# check kernel-printf: a kernel that uses printf and atomics still prints and counts after a stop.
tbreak count_aloud
run
# expect: [Switching to ...<wave>
# expect: breakpoint 1...count_aloud
tbreak -qualified exit
continue
# expect: the first of 128 is here
# expect: the total is 128
continue
# expect: exited normally]
