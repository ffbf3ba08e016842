# By default, a kernel's memory fault comes with a warning that its place may be wrong.
# Key lines: gdb.rocm/precise-memory-warning-sigsegv.exp; amd_dbgapi_target_signal_received.
run fault
# always: received signal SIGSEGV, Segmentation fault.
# gpu: Warning: precise memory violation signal reporting is not enabled
# gpu: [Switching to ...<wave>
show amdgpu precise-memory
# gpu: AMDGPU precise memory access reporting is off (currently disabled).
kill
