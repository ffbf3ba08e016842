# Attaching finds a wave that is already running. With HSA_ENABLE_DEBUG=1 its place in the grid is known, not "?".
# Key lines: gdb.rocm/mi-attach.exp of GDB 17; wave_coordinates::to_string in amd-dbgapi-target.c.
shell HSA_ENABLE_DEBUG=1 ./kernels spin >pid.gdb 2>spin.log &
shell for try in $(seq 300); do [ -s pid.gdb ] && break; sleep 0.1; done; sleep 2; cat spin.log
source pid.gdb
info threads
# always: "kernels"
# gpu: AMDGPU Wave ... (0,0,0)/0...spin
kill
# always: killed]
