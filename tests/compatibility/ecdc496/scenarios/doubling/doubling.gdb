set breakpoint pending on
tbreak twice
run
next
print $exec
tbreak 14
continue
kill
