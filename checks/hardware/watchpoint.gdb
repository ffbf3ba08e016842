# A watchpoint on global memory stops the wave that writes there. It is set after the first launch, as some
# drivers lose one that is set earlier.
# Key lines: gdb.rocm/watchpoint-basic.exp of GDB 18.
tbreak between_launches if launch_number == 2
run add
# always: Temporary breakpoint 1...between_launches
finish
watch -location *device_total
# always: Hardware watchpoint 2:
continue
# gpu: [Switching to ...<wave>
# always: Old value = 30
# always: New value = 60
delete
continue
# always: the total is 100
# always: exited normally]
