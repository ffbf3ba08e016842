# build: hipcc corners.hip -O1
# timeout: 90

# check stop-after-shutdown: GDB stops a program whose runtime has shut down since a wave last stopped.
tbreak store_seven
run store shut-down
# expect: [Switching to ...<wave>
tbreak runtime_gone
continue
# expect: breakpoint 2, runtime_gone
info threads
# never: AMDGPU
continue
# expect: exited normally]
