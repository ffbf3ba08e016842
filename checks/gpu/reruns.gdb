# Several runs in one session, as in a day of editing and compiling.
# build: hipcc kernels.hip
# build: hipcc printing.hip -O1

# check rerun: a program that was killed before it used the GPU can be run again, and its waves stop.
shell cp kernels program
file program
starti work
kill
tbreak work_out
run
# expect: [Switching to ...<wave>
# expect: breakpoint 1...work_out
pipe thread | grep -Eo 'AMDGPU (Wave|Lane) [0-9]+' >first-gpu

# check rebuilt-program: the next run has the new file's kernels, and its GPU has the same number as before.
kill
shell rm program; cp printing program
file program
tbreak count_aloud
run
# expect: [Switching to ...<wave>
# expect: breakpoint 2...count_aloud...printing.hip:
pipe thread | grep -cwFf first-gpu
# expect: 1<end>
continue
# expect: exited normally]
