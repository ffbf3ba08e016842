# build: hipcc sharing.hip -O1

# check full-shared-memory: all 64 KiB of each work-group's shared memory are the same after its waves have stopped.
break shared_memory_full
ignore 1 1
run shared crowd both-sides both-sides
# expect: [Switching to ...<wave>
# expect: hit Breakpoint 1, fill_shared_memory
delete
tbreak prepared
continue
# expect: the total is 32768

# check late-waves: under scheduler-locking, a wave that has waited for room does not run when another ends.
set $flags = flags
print flags[0] < crowd
# expect:  = true
set $last = 0
thread apply all -q -s set $last = $_thread > $last ? $_thread : $last
set $other = $last - 1
set scheduler-locking on
# Either of the two may not have counted itself in yet.
thread $other
stepi 20
thread $last
stepi 20
set $started = $flags[0]
set variable $flags[1] = 1
stepi 100
# expect: Command aborted, thread exited.
thread $other
set variable $flags[1] = 0
stepi 30
print $flags[0] - $started
# expect:  = 0<end>

# check watchpoint-from-wave: a watchpoint that is set while a wave is selected reports the host's write.
set scheduler-locking off
thread 1
set variable flags[1] = 1
tbreak prepared
continue
tbreak stored
continue
# expect: [Switching to ...<wave>
watch -location *on_host
continue
# expect: Old value = 2
# expect: New value = 3
# expect: write_from_both_sides

# check watchpoint-on-both-sides: one watchpoint reports a wave's write, and then the host's.
delete
tbreak prepared
continue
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
