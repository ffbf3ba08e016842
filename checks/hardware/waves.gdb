# `info threads` lists the waves of a work-group beside the host's threads. 256 work-items make 4 waves, or 8.
# Key lines: wave_coordinates::to_string in amd-dbgapi-target.c.
set breakpoint pending on
break all_present
run gather
# always: Breakpoint 1...all_present
info threads
# always: "kernels"
# gpu: * ...<wave>...all_present
# gpu: AMDGPU Wave ... (0,0,0)/0
# gpu: AMDGPU Wave ... (0,0,0)/1
# gpu: AMDGPU Wave ... (0,0,0)/2
# gpu: AMDGPU Wave ... (0,0,0)/3
delete
continue
# always: the total is 256
# always: exited normally]
