# `info sharedlibrary` lists the program's code object by its URI, with its symbols read.
# Key lines: solib-rocm.c, and the AMD GPU section of the manual.
set breakpoint pending on
break add_amount
run add
# always: Breakpoint 1...add_amount
info sharedlibrary
# gpu: libamdhip64
# gpu: <hex>...<hex>...Yes...<code-object>
info symbol $pc
# gpu: add_amount... in section .text of <code-object>
delete
continue
# always: exited normally]
