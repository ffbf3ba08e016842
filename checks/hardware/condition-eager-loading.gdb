# With HIP_ENABLE_DEFERRED_LOADING=0 the kernels are loaded by main, so a conditional breakpoint can be set there.
# Key lines: gdb.rocm/addr-bp-gpu-no-deb-info.exp of GDB 18, and simple.exp.
set environment HIP_ENABLE_DEFERRED_LOADING=0
start add
# always: Temporary breakpoint 1...main
break add_amount if launch_number == 3
# always: Breakpoint 2 at <hex>
continue
# gpu: [Switching to ...<wave>
# always: Breakpoint 2...add_amount
print *device_total
# always: $1 = 30
continue
# always: the total is 100
# always: exited normally]
