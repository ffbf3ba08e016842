# Exceptions that a wave meets while GDB steps it, or far from any code.
# build: hipcc corners.hip -O1

# check wild-jump: a wave that jumps to an unmapped address stops there with SIGSEGV.
run nowhere
# expect: received signal SIGSEGV
print/x $pc
# expect:  = 0x4000<end>

# check step-into-abort: a step over the trap of a failed assertion gives SIGABRT, at the trap.
tbreak before_abort
run abort illegal
stepi
x/i $pc
# expect: s_trap 2
stepi
# expect: received signal SIGABRT
x/i $pc
# expect: s_trap 2

# check breakpoint-on-illegal: going on from a breakpoint on an illegal instruction gives SIGILL.
delete
break illegal
# The wave of the last check goes on from after its trap.
set variable $pc = (char *) &before_abort + 8
signal 0
# expect: hit Breakpoint ...meet_illegal
continue
# expect: received signal SIGILL

# check signal-at-breakpoint: that signal reaches the runtime, though a breakpoint is where the wave stopped.
set displaced-stepping off
break *$pc
continue
# expect: HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION
kill
