# By default the kernels are loaded at the first launch: the breakpoint waits until then, and gets its condition there.
# Key lines: gdb.rocm/simple.exp.
unset environment HIP_ENABLE_DEFERRED_LOADING
set breakpoint pending on
start add
# always: Temporary breakpoint 1...main
break add_amount
# gpu: Breakpoint 2 (add_amount) pending.
continue
# always: Breakpoint 2...add_amount
condition 2 launch_number == 3
continue
# gpu: [Switching to ...<wave>
# always: Breakpoint 2...add_amount
print *device_total
# always: $1 = 30
continue
# always: the total is 100
# always: exited normally]
