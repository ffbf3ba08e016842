# Exceptions that a wave meets while GDB steps it, or far from any code.
# build: hipcc corners.hip -O1

# check step-into-abort: a step over the trap of a failed assertion gives SIGABRT, as running into it does.
tbreak before_abort
run abort illegal
stepi
x/i $pc
# expect: s_trap 2
stepi
# expect: received signal SIGABRT

# check breakpoint-on-illegal: going on from a breakpoint on an illegal instruction gives SIGILL.
delete
break illegal
signal 0
# expect: hit Breakpoint ...meet_illegal
continue
# expect: received signal SIGILL

# check wild-jump: a wave that jumps to an unmapped address stops there with SIGSEGV.
delete
run nowhere
# expect: received signal SIGSEGV
print/x $pc
# expect:  = 0x4000<end>
kill
