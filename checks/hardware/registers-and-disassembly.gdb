# A stopped wave has registers and instructions. It has one work-item, so one lane is active.
# Key lines: register names from amd-dbgapi's architecture.cpp; `x/i` from gdb.rocm/precise-memory.exp.
set breakpoint pending on
break add_amount
run add
# always: Breakpoint 1...add_amount
info registers pc
# always: pc...<hex>...<add_amount
print/x $exec
# gpu: $1 = 0x1
print/x $s0
# gpu: $2 = <hex>
print/x $v0
# gpu: $3 = {<hex>
x/i $pc
# always: => <hex> <add_amount
# never: <illegal instruction>
disassemble
# gpu: s_endpgm
# never: <illegal instruction>
delete
continue
# always: the total is 100
# always: exited normally]
