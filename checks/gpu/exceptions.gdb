# The signals of signals.gdb, continued in a session of their own so that the two can run side by side.
# build: hipcc kernels.hip

# check signal-bus: an address outside the GPU's apertures gives SIGBUS.
run bus
# expect: received signal SIGBUS
# expect: [Switching to ...<wave>
# expect: load_from_nowhere
continue
# expect: HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION

# check signal-ill: an illegal instruction gives SIGILL.
run ill
# expect: received signal SIGILL
# expect: [Switching to ...<wave>
x/i $pc
# expect: <run_illegal_instruction...<illegal instruction>
continue
# expect: HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION

# check signal-fpe: a division by zero gives SIGFPE, if the kernel has enabled that exception.
run fpe
# expect: received signal SIGFPE
# expect: [Switching to ...<wave>
# expect: divide_by_zero
continue
# expect: HSA_STATUS_ERROR_EXCEPTION
kill
