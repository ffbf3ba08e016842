# build: gcc ledger.c -pthread

# check stepi: `stepi` runs exactly one instruction.
tbreak add_up
run
x/2i $pc
set $following = $_
stepi
print $pc == $following
# expect:  = 1<end>

# check until: `until` leaves a loop, `next` steps over a call and `step` enters it.
delete
tbreak add_up
continue
until +3
# expect: // the call
next
# expect: // after the call
tbreak add_up
continue
advance +3
step
# expect: doubled (value=26) at ...ledger.c:

# check return: `up` and `down` move among frames, and `return` pops one with a value.
delete
tbreak doubled
continue
up
# expect: #1  <hex> in add_up ()
print sum
# expect:  = 26<end>
down
# expect: #0  doubled (value=26)
return 9
tbreak round_done
continue
# expect: the sum is 9

# check function-call: an expression can call the program's functions.
print doubled(21)
# expect:  = 42<end>

# check registers: registers can be listed, and the program computes with what GDB writes to them.
delete
tbreak *doubled
continue
info registers
# expect:  0x1a ...26<end>
# expect:  <doubled><end>
# The first argument on x86-64, AArch64 and POWER. A name that is no register here is a convenience variable.
set variable $rdi = $x0 = $r3 = 50
tbreak round_done
continue
# expect: the sum is 100

# check display: `disassemble` lists a function, and `display` shows a value after each step.
delete
tbreak add_up
continue
disassemble
# expect: => <hex> <+
# expect: call...<doubled>
display sum
next 3
# expect: 1: sum = 3<end>
undisplay

# check memory: `x` reads memory, and the program sees what GDB writes.
delete
tbreak add_up
continue
x/4dw entries
# expect: <entries>:	3	5	7	11<end>
set variable entries[3] = 85
x/dw 0
# error: Cannot access memory at address 0x0
tbreak round_done
continue
# expect: the sum is 200
kill
