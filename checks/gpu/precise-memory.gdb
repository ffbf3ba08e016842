# build: hipcc kernels.hip

# check precise-memory-on: with precise reporting, a memory fault stops right after the instruction that caused it.
# With XNACK, which some cards have by default, the wave would stay at the load to try it again.
set environment HSA_XNACK=0
tbreak load_from_null
run segv
# expect: breakpoint 1...load_from_null
set amdgpu precise-memory on
# never: could not be enabled
show amdgpu precise-memory
# expect: AMDGPU precise memory access reporting is on (currently enabled).
continue
# expect: received signal SIGSEGV, Segmentation fault.
# never: Warning: precise memory violation
x/i $pc
# expect: => <hex> <load_from_null...s_nop 7

# check precise-memory-kept: the setting lasts into the next run, and is then in force from the start.
starti
# never: could not be enabled
show amdgpu precise-memory
# expect: is on (currently enabled).
kill
