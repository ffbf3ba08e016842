# Each signal that a wave can raise. Passed on, it reaches the runtime, which names the HSA API's status for it.
# build: hipcc kernels.hip

# check signal-trap: a debug trap stops the wave with SIGTRAP, and it can go on.
run trap segv
# expect: received signal SIGTRAP
# expect: [Switching to ...<wave>
# expect: call_debugger
# never: Warning: precise memory
tbreak job_done
continue
# expect: the total is 7

# check precise-memory-off: by default, a memory fault comes with a warning that its place may be wrong.
continue
# expect: received signal SIGSEGV, Segmentation fault.
# expect: Warning: precise memory violation signal reporting is not enabled
# expect: [Switching to ...<wave>
show amdgpu precise-memory
# expect: AMDGPU precise memory access reporting is off (currently disabled).

# check signal-segv: passed on, the fault ends the program. Each runtime words it differently, but none as another kind.
frame
# expect: load_from_null
continue
# expect: received signal SIGABRT
# never: HSA_STATUS_ERROR_EXCEPTION
# never: HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION
# never: HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION
# never: Warning: precise memory
thread
# expect: (Thread <hex>

# check signal-abrt: __builtin_trap, as in a failed assertion, gives SIGABRT.
run abrt
# expect: received signal SIGABRT
# expect: [Switching to ...<wave>
# expect: give_up
continue
# expect: HSA_STATUS_ERROR_EXCEPTION
# expect: received signal SIGABRT
kill
