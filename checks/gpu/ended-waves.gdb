# build: hipcc kernels.hip

# check interrupt-ended-waves: `interrupt -a` forgets the waves that have ended since GDB listed them.
set non-stop on
tbreak all_spinning
break job_done
run grid >output
# expect: breakpoint 1...all_spinning
info threads
# expect: <wave>...(running)
set variable flags[1] = 1
continue &
shell until grep -q total output; do sleep 0.05; done
interrupt -a
info threads
# never: AMDGPU
