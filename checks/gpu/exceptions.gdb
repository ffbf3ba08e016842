# The signals of signals.gdb, continued in a session of their own so that the two can run side by side.
# build: hipcc kernels.hip

# check signal-bus: an address outside the GPU's apertures gives SIGBUS.
run bus
# expect: received signal SIGBUS
# expect: [Switching to ...<wave>
# expect: load_from_nowhere
continue
# expect: HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION
# expect: received signal SIGABRT

# check signal-ill: an illegal instruction gives SIGILL, at that instruction or just past it.
run ill
# expect: received signal SIGILL
# expect: [Switching to ...<wave>
# expect: run_illegal_instruction
x/i illegal_word
# expect: <illegal instruction>
print (unsigned long) ((char *) $pc - (char *) illegal_word) <= 32
# expect:  = true
continue
# expect: HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION
# expect: received signal SIGABRT

# check signal-fpe: a division by zero gives SIGFPE, if that exception is enabled.
tbreak divide_by_zero
run fpe
# expect: [Switching to ...<wave>
# The kernel enables it in MODE. gfx12 has TRAP_CTRL for that; elsewhere this is a convenience variable.
set $trap_ctrl = 4
continue
# expect: received signal SIGFPE
# expect: divide_by_zero
continue
# expect: HSA_STATUS_ERROR_EXCEPTION
# expect: received signal SIGABRT
kill
