# build: hipcc corners.hip -O1

# check non-stop-rerun: in non-stop mode, a run replaces one whose wave is stopped, and obeys disable, enable and clear.
set non-stop on
break store_seven
run store
# expect: hit Breakpoint ...store_seven
disable
run store
# expect: exited normally]
enable
run store
# expect: hit Breakpoint ...store_seven
clear store_seven
continue -a
# expect: exited normally]
