# With precise memory reporting, a kernel's memory fault stops right after the instruction that caused it.
# Key lines: gdb.rocm/precise-memory.exp of GDB 18.
set breakpoint pending on
break load_from_null
run fault
# always: Breakpoint 1...load_from_null
delete
set amdgpu precise-memory on
# never: could not be enabled
show amdgpu precise-memory
# gpu: AMDGPU precise memory access reporting is on (currently enabled).
continue
# always: received signal SIGSEGV, Segmentation fault.
# never: Warning: precise memory violation
x/i $pc
# gpu: => <hex> <load_from_null...s_nop 7
kill
