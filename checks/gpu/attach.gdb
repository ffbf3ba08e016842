# build: hipcc kernels.hip

# check attach: attaching finds a running wave. With HSA_ENABLE_DEBUG=1, its place in the grid is known.
shell HSA_ENABLE_DEBUG=1 ./kernels attach work >output 2>errors & echo $! >pid
shell while [ ! -s output ] && kill -0 $(cat pid); do sleep 0.05; done; cp output attach.gdb; cat errors
source attach.gdb
info threads
# expect: "kernels"
# expect: AMDGPU Wave ... (0,0,0)/0...keep_spinning

# check detach: detaching from a stopped wave takes the breakpoints out, and the program finishes.
set breakpoint always-inserted on
break triple
break work_out
thread apply 1 -q set variable flags[1] = 1
continue
# expect: hit Breakpoint ...work_out
detach
# expect: detached]
shell while grep -qs '^State:.[^Z]' /proc/$(cat pid)/status; do sleep 0.05; done; cat output errors
# expect: the total is 42
