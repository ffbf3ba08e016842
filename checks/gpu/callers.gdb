# The frames of a wave. Each check takes one launch.
# build: hipcc work-items.hip
# only: symbolic

# check recursion: frames are found through recursion and inlining, each with the lanes that made the call.
tbreak calls
run calls calls calls calls calls rules
tbreak 48 if threadIdx.x == 3
continue
bt
# expect: #0  factorial (n=1)
# expect: #3  ...factorial (n=4)
# expect: #4  ...inlined (depth=3)
# expect: #5  calls (
lane 1
bt
# expect: #2  ...factorial (n=<error reading variable: lane 1 is inactive>)
# expect: #3  ...factorial (n=2)
lane 3
frame 2
finish
# expect: Value returned is $... = 6<end>

# check returned-values: `finish` shows a returned struct or vector, or says that it cannot.
tbreak make_sample if item == 2
continue
finish
# expect: Value returned is $... = {tag = 115 's', weight = 0.5, pair = {7, -2}}
tbreak make_corner
continue
finish
# expect: Value returned is ...x = 1, y = 2, z = 3, w = 2}
tbreak make_large
continue
finish
# expect: Value returned has type: Large. Cannot determine contents

# check return-value: `return` gives its value to every lane that made the call, and the kernel goes on.
tbreak factorial
continue
return 100
tbreak calls
continue
# expect: calls gave 100 101 102 103

# check prologue: until a function has stored its arguments, they are refused.
tbreak *make_sample
continue
print item
# error: prologue has not finished
bt
# expect: #1  ...calls (out=<hex>)
next
print item == threadIdx.x
# expect:  = true

# check watch-scope: a watchpoint on a function's variable ends with the call.
delete
tbreak make_large
continue
watch item
continue
# expect: deleted because the program has left the block

# check call-frame-information: the compiler's rules carry GDB past an instruction that it cannot follow.
delete
tbreak with_rules
continue
next
# expect: // after the instruction
bt
# expect: #0  with_rules (item=40)
# expect: #1  ...rules (out=<hex>)
kill
