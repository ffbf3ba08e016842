# build: hipcc kernels.hip
# build: hipcc kernel.hip --genco -nogpuinc -nogpulib

# check condition-deferred-loading: by default kernels load at the first launch, and a breakpoint waits for it.
unset environment HIP_ENABLE_DEFERRED_LOADING
start add add work module module add
# expect: Temporary breakpoint 1...main
# From GDB 18, the host's variables have no type while a wave is selected. Pointers to them work everywhere.
set $launch = &launch_number
set $total = &device_total
break add_amount
# expect: Breakpoint 2 (add_amount) pending.
continue
# expect: Breakpoint 2...add_amount
condition 2 *$launch == 3
continue
# expect: [Switching to ...<wave>
# expect: Breakpoint 2...add_amount
print **$total
# expect:  = 30<end>
tbreak job_done
continue
# expect: the total is 100

# check kernel-breakpoint: a breakpoint in a kernel stops a wave at each launch, and leaves the result alone.
delete
break add_amount
continue
# expect: [Switching to ...<wave>
# expect: hit Breakpoint ...add_amount...kernels.hip:
# expect: *total += amount;
show architecture
# expect: (currently "amdgcn:gfx
continue
# expect: [Switching to ...<wave>
# expect: hit Breakpoint ...add_amount
info breakpoints
# expect: already hit 2 times
delete
tbreak job_done
continue
# expect: the total is 100

# check code-objects: `info sharedlibrary` lists the program's code object by its URI, beside its libraries.
delete
tbreak work_out
continue
info sharedlibrary
# expect: libamdhip64
# expect: <hex>...<hex>...Yes...file://.../kernels#offset=
info symbol $pc
# expect: work_out... in section .text of <code-object>

# check code-object-loading: a breakpoint follows a code object in memory that is loaded, unloaded and loaded again.
delete
break add_offset
# expect: (add_offset) pending.
break module_unloaded
continue
# expect: hit Breakpoint ...add_offset...kernel.hip:
info symbol $pc
# expect: add_offset... in section .text of memory://
continue
# expect: hit Breakpoint ...module_unloaded
info functions -q ^add_offset$
# never: add_offset
continue
# expect: the total is 5
# expect: [Switching to ...<wave>
# expect: hit Breakpoint ...add_offset...kernel.hip:

# check program-exit: a program whose waves have been stopped runs to its end, and the runtime shuts down.
delete
tbreak -qualified _exit
continue
# expect: the total is 100
# expect: breakpoint ..._exit
# HIP 5.7 may still have the code object loaded here, but no wave is left.
info threads
# never: AMDGPU
continue
# expect: exited normally]
info threads
# expect: No threads.
