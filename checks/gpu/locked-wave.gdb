# build: hipcc corners.hip -O1
# timeout: 90

# check interrupt-locked-wave: a wave that runs alone under scheduler-locking can be interrupted.
tbreak keep_spinning
run spin
# expect: [Switching to ...<wave>
set scheduler-locking on
# Each runs once the next command has resumed the wave. The second is what Ctrl-C does.
python gdb.post_event(lambda: gdb.execute("interrupt"))
continue
# expect: keep_spinning
python import os; gdb.post_event(lambda: os.system(f"(sleep 1; kill -INT {os.getpid()}) &"))
continue
# expect: keep_spinning
set scheduler-locking off
thread apply 1 -q set variable flags[1] = 1
continue
# expect: exited normally]
