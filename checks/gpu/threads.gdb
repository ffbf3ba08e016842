# build: hipcc kernels.hip

# check waves: `info threads` lists a work-group's waves beside the host's threads. 256 work-items make 4 waves, or 8.
tbreak all_present
run gather gather grid grid interrupt
# expect: breakpoint 1...all_present
info threads
# expect: Thread <hex> (LWP ...) "kernels"
# expect: * ...<wave>...all_present
# expect: AMDGPU Wave ... (0,0,0)/0
# expect: AMDGPU Wave ... (0,0,0)/1
# expect: AMDGPU Wave ... (0,0,0)/2
# expect: AMDGPU Wave ... (0,0,0)/3
# never: ?:
tbreak job_done
continue
# expect: the total is 256
info threads
# never: AMDGPU

# check lanes: each work-item of a wave is a lane, which can be listed and selected.
delete
tbreak all_present
continue
# expect: all_present
info lanes
# expect: AMDGPU Lane .../0 (0,0,0)[
# expect: AMDGPU Lane .../31 (0,0,0)[
lane 1
# expect: [Switching to thread ..., lane 1 (<wave>

# check grid-coordinates: each wave of a 2 x 3 x 2 grid is listed with its work-group's place.
delete
tbreak all_spinning
continue
info threads
# expect: AMDGPU Wave ... (0,0,0)/0...keep_spinning
# expect: AMDGPU Wave ... (1,0,0)/0...keep_spinning
# expect: AMDGPU Wave ... (0,2,0)/0...keep_spinning
# expect: AMDGPU Wave ... (0,0,1)/0...keep_spinning
# expect: AMDGPU Wave ... (1,2,1)/0...keep_spinning
# never: (2,
# never: ,2)/

# check switch-threads: `thread` and `thread apply` move among waves and the host, each with its own registers.
# The waves are the last threads that GDB added.
info threads
set $last = 0
thread apply all -q -s set $last = $_thread > $last ? $_thread : $last
thread $last
# expect: [Switching to thread ...<wave>
# expect: #0 ...keep_spinning
set variable $v0[31] = 77
thread apply all -s print $v0[31] == 77
# expect: Thread ...<wave>
# expect:  = true
# expect:  = false
thread 1
# expect: [Switching to thread 1 (Thread <hex>
# expect: #0  all_spinning
show architecture
# never: amdgcn
thread apply $last print $v0[31]
# expect:  = 77<end>
set variable flags[1] = 1

# check scheduler-locking: with it, one wave runs while the other waves and the host stay where they are.
# With the flag set, any other wave that ran would leave its loop.
delete
tbreak all_spinning
continue
set variable flags[1] = 1
info threads
thread apply all -q -s set $last = $_thread > $last ? $_thread : $last
set $other = $last - 1
thread apply $other -q set $before = $pc
thread $last
set scheduler-locking on
set $own = $pc
stepi 3
print $pc != $own
# expect:  = true
set scheduler-locking off
thread apply $other print $pc == $before
# expect:  = true
thread 1
# expect: #0  all_spinning

# check interrupt: Ctrl-C stops a kernel that would never end, and it can then go on.
delete
continue
# expect: received signal SIGINT, Interrupt.
info threads
# expect: AMDGPU Wave ... (0,0,0)/0...keep_spinning
# expect: AMDGPU Wave ... (1,0,0)/0...keep_spinning
thread apply 1 -q set variable flags[1] = 1
tbreak job_done
continue
# expect: breakpoint ...job_done
continue
# expect: exited normally]
