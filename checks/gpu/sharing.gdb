# build: hipcc sharing.hip -O1

# check full-shared-memory: all 64 KiB of each work-group's shared memory are the same after its waves have stopped.
break shared_memory_full
ignore 1 1
run shared both-sides
# expect: [Switching to ...<wave>
# expect: hit Breakpoint 1, fill_shared_memory
delete
tbreak prepared
continue
# expect: the total is 32768

# check watchpoint-on-both-sides: one watchpoint reports a wave's write, and then the host's.
watch -location *on_host
continue
# expect: [Switching to ...<wave>
# expect: New value = 2
continue
# expect: New value = 3
# expect: write_from_both_sides
delete
continue
# expect: exited normally]
