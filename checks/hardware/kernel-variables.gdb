# A kernel's arguments can be printed, and followed into global memory.
# Key lines: the values follow from the program.
set breakpoint pending on
break add_amount
run add
# always: Breakpoint 1...add_amount
continue
# gpu: [Switching to ...<wave>
print amount
# always: $1 = 20
print *total
# always: $2 = 10
kill
