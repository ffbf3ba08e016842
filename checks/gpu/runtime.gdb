# build: gcc restarting.c -lhsa-runtime64
# needs: /usr/include/hsa/hsa.h

# check runtime-restart: GDB follows a runtime that shuts down and starts again. In between, the program is a plain one.
break runtime_started
break runtime_ended
run
# expect: Breakpoint 1, runtime_started
continue
# expect: Breakpoint 2, runtime_ended
maint print target-stack
# never: amd-dbgapi
watch rounds
continue
# expect: New value = 1
delete $bpnum
continue
# expect: Breakpoint 1, runtime_started
maint print target-stack
# expect: amd-dbgapi
delete
continue
# expect: exited normally]
