# build: hipcc corners.hip -O1
# timeout: 90
# only: several-processes

# check idle-inferior: a wave steps while another program has one stopped, and an inferior between them has no process.
tbreak keep_spinning
run spin
add-inferior
add-inferior -exec corners
inferior 3
tbreak keep_spinning
run spin
# expect: Thread 3...keep_spinning
set scheduler-locking on
stepi 40
frame
# expect: keep_spinning
kill inferiors 1 3
