# build: hipcc in-registers.hip -O2
# only: symbolic

# check optimised-variables: a variable in a vector register is read and written in its lane, up to the last.
tbreak stored if threadIdx.x == 63
run
# expect: stored (slot=<hex>, item=1063)
lane apply 30 -q print item - threadIdx.x
# expect:  = 1000<end>
bt
# expect: #1  ...store_all (
set variable item = 7
continue
# expect: the last is 7
