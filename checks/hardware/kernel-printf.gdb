# A kernel that uses printf and atomics can be stopped, and then still prints and counts as it does alone.
# Key lines: gdb.rocm/simple.exp, and the program's own.
set breakpoint pending on
tbreak count_aloud
run count
# gpu: [Switching to ...<wave>
# always: Temporary breakpoint 1...count_aloud
# never: the first of
continue
# always: the first of 128 is here
# always: the total is 128
# always: exited normally]
