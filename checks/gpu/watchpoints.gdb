# build: hipcc kernels.hip

# check early-watchpoint: a watchpoint that was set before the runtime started still sees the host's writes.
start add add add
watch launch_number
continue
# expect: Old value = 0
# expect: New value = 1

# check watchpoint: a watchpoint on global memory stops the wave that writes there, until it is deleted.
# It is set after the first launch, as some drivers lose one that is set earlier.
delete
tbreak between_launches if launch_number == 2
continue
# expect: between_launches
finish
watch -location *device_total
# expect: Hardware watchpoint
tbreak job_done
continue
# expect: [Switching to ...<wave>
# expect: Old value = 30
# expect: New value = 60
# expect: Warning: precise memory signal reporting is not enabled
# expect: add_amount
delete
tbreak job_done
continue
# expect: the total is 100
# never: Old value

# check several-watchpoints: of two watchpoints, GDB reports the one that was hit, again and again.
delete
tbreak between_launches
continue
# expect: between_launches
finish
watch -location device_total[0]
watch -location *(long *) &device_total[64]
# `restore` writes as a DMA engine does, unseen by any watchpoint. The wave is not to blame for that.
dump binary value seven 7L
restore seven binary &device_total[64]
tbreak job_done
continue
# expect: [Switching to ...<wave>
# expect: : -location device_total[0]
# expect: New value = 30
# never: New value = 7
continue
# expect: New value = 60
continue
# expect: New value = 100
delete
continue
# expect: exited normally]
