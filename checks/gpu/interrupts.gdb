# build: hipcc corners.hip -O1

# check non-stop-many-waves: in non-stop mode, each wave of a launch hits a breakpoint and goes on from it.
set non-stop on
break store_seven
ignore 1 1000
tbreak all_spinning
run many spin
# expect: the total is 7
# expect: breakpoint 2, all_spinning
info breakpoints 1
# expect: already hit 8 times

# check interrupt-twice: in non-stop mode, a wave can be asked to stop again before it has answered.
info threads
# expect: <wave>...(running)
interrupt -a
interrupt -a
# In non-stop mode, a command that resumes a thread returns at the next stop of any thread.
continue
# expect: stopped.
kill
