# Code that is out of the ordinary. Each check takes one launch.
# build: hipcc corners.hip -O1

# check inactive-lane: a variable of optimised code never shows what is left in a lane that skipped the branch.
tbreak first_lane_inactive
run lanes call jump jump barrier globals globals jump graph
# expect: [Switching to ...<wave>
print/x $exec
# expect:  = 0x6<end>
# Lanes 1 and 2 hold 2000 and 3000. A GDB may show either, or refuse.
pipe info locals | grep -Ev '= (2000|3000|<.*)$' | wc -l
# expect: 0<end>

# check host-variables: the host's variables can be printed while a wave is selected.
print device_total
# expect:  = (int *) <hex>

# check frame-rules: a wave steps through code whose frames are in private memory, as clang 23 describes them.
delete
tbreak after_kernel_rule
continue
stepi
x/i $pc
# expect: s_nop 2
tbreak after_frame_rule
continue
stepi
x/i $pc
# expect: s_nop 2
bt
# expect: #0  ...with_frame_rule
# never: Call Frame Instruction
# never: Unhandled dwarf

# check breakpoint-on-jump: a wave goes on rightly from breakpoints on instructions that use their own address.
delete
break reads_pc
break calls
break returns
break branches
tbreak job_done
continue
tbreak job_done
continue
# expect: hit Breakpoint ...jump_about
continue
continue
continue
x/i $pc
# expect: s_branch
continue
# expect: the total is 111
# The same again, with each breakpoint taken out for its step.
set displaced-stepping off
tbreak job_done
continue
continue
continue
continue
x/i $pc
# expect: s_branch
continue
# expect: the total is 111
set displaced-stepping auto

# check barrier: a wave stops while the rest of its work-group waits at a barrier, and they all go on.
delete
tbreak before_gift
continue
# expect: breakpoint ...wait_for_first
info threads
# expect: AMDGPU Wave ... (0,0,0)/3
nexti
tbreak job_done
continue
# expect: the total is 768

# check device-globals: a wave reads and writes __device__ variables, and not the host's stand-ins for them.
delete
tbreak globals_changed
continue
print exported
# expect:  = 111<end>
print file_local
# expect:  = 122<end>
set variable exported = 1000
tbreak job_done
continue
# expect: the total is 1122

# check unaligned-memory: a wave reads and writes global memory at any address, in any size.
delete
tbreak globals_changed
continue
set variable exported = 0x04030201
print/x {char[3]} ((char *) &exported + 1)
# expect:  = {0x2, 0x3, 0x4}<end>
set variable {short} ((char *) &exported + 1) = 0
tbreak job_done
continue
# 0x04000001, and 222 from the other variable.
# expect: the total is 67109087

# check hardware-breakpoint: `hbreak` in a kernel is refused, since no wave would stop there.
delete
hbreak reads_pc
# expect: Hardware assisted breakpoint
tbreak jump_about
continue
# error: Cannot insert hardware breakpoint

# check register-watchpoint: a watchpoint on a register steps the wave until that changes.
delete
tbreak reads_pc
continue
set variable $s22 = 0
set scheduler-locking on
watch $s22
continue
# expect: Old value = 0
x/i $pc
# expect: s_add_...u32 ..., 1<end>

# check graph: a breakpoint on a line stops a kernel of a HIP graph at each replay.
set scheduler-locking off
delete
list 1,1
search // the store
set $line = $_
eval "break %d", $line
continue
# expect: hit Breakpoint ...store_seven
continue
# expect: hit Breakpoint ...store_seven
continue
# expect: the total is 8
# expect: exited normally]

# check breakpoint-after-exit: a line of the last stop's file can be named once the program and its kernels are gone.
delete
eval "break %d", $line
# expect: Breakpoint
run store call
# expect: [Switching to ...<wave>
# expect: // the store

# check return-with-value: `return VALUE` in a wave works or is refused, and the session goes on.
delete
tbreak after_frame_rule
continue
# expect: with_frame_rule
frame apply 1 -s return 5
continue
# expect: exited normally]
