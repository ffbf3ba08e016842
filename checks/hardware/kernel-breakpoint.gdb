# A breakpoint in a kernel stops a wave, at each launch, and leaves the result alone.
# Key lines: gdb.rocm/simple.exp; normal_stop in infrun.c; wave_coordinates::to_string in amd-dbgapi-target.c.
set breakpoint pending on
break add_amount
run add
# gpu: [Switching to ...<wave>
# always: Breakpoint 1...add_amount...kernels.hip:
show architecture
# gpu: (currently "amdgcn:gfx
continue
# gpu: [Switching to ...<wave>
# always: Breakpoint 1...add_amount
delete
continue
# always: the total is 100
# always: exited normally]
