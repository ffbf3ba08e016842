# PoCL brings LLVM, whose symbols are slow to read. Of the libraries, read the kernel's alone.
set auto-solib-add off
set breakpoint pending on
tcatch load advance
commands
  silent
  sharedlibrary advance
  continue
end

# The host program.
break 50
run
print places
print status

# The kernel.
break kernel.cl:4 if body == 1
continue
list 2,6
info locals
print velocity
next
print velocity
print velocity[3]

# The host program again.
break main.c:51
continue
print places
next
# What GDB says as a program with threads exits depends on which of them goes first.
kill
