# gdbproof has typed `target remote`, and the program waits at its first instruction.
symbol-file a.out
tbreak dispatch
continue
add-symbol-file kernel.out 0x20001000
tbreak dot_product
continue
backtrace 2
print job->left
step
step
step
print sum
advance 7
print sum

# Ctrl-C lands anywhere in the kernel's last line.
set print address off
continue
print job->result
set variable job->released = 1
detach
