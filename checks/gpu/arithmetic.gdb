# build: hipcc corners.hip -O1

# check arithmetic-exceptions: a step gives SIGFPE for each of the six exceptions that signal-fpe leaves out.
# MODE enables them from bit 12, unless bit 8, DX10_CLAMP, is set. gfx12 has TRAP_CTRL, elsewhere a mere variable.
define step_with_exception
  set $mode = (unsigned) $mode & ~0x7f100 | 0x1000 << $arg0
  set $trap_ctrl = 1 << $arg0
  stepi
end
handle SIGFPE nopass
tbreak before_exceptions
run arithmetic
# expect: [Switching to ...<wave>
step_with_exception 0
# expect: received signal SIGFPE
step_with_exception 1
# expect: received signal SIGFPE
step_with_exception 3
# expect: received signal SIGFPE
step_with_exception 4
# expect: received signal SIGFPE
step_with_exception 5
# expect: received signal SIGFPE
step_with_exception 6
# expect: received signal SIGFPE
continue
# expect: exited normally]
