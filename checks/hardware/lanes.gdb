# Each work-item of a wave is a lane, which can be listed and chosen.
# Key lines: the form of a lane's name in ROCgdb's manual and tests.
set breakpoint pending on
break all_present
run gather
# always: Breakpoint 1...all_present
info lanes
# gpu: AMDGPU Lane .../0 (0,0,0)[
# gpu: AMDGPU Lane .../31 (0,0,0)[
lane 1
# gpu: [Switching to thread ..., lane 1 (<wave>
kill
