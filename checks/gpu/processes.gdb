# build: hipcc kernels.hip

# check fork: GDB follows a child process, and stops a wave of its kernel.
set follow-fork-mode child
catch fork
run fork work exec work
# expect: Catchpoint 1 (forked process 
break work_out
continue
# expect: [Switching to ...<wave>
# expect: Thread 2...hit Breakpoint 2...work_out

# check exec: after an exec, GDB stops the new program's waves.
catch exec
continue
# expect: the total is 42
# expect: Catchpoint 3 (exec'd 
info threads
# never: AMDGPU
continue
# expect: [Switching to ...<wave>
# expect: hit Breakpoint 2...work_out
