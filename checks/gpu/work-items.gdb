# The variables of each work-item. Each check takes one launch of the kernel `variables`.
# build: hipcc work-items.hip
# only: symbolic

# check lane-conditions: a condition holds if it does in any active lane, which is then selected.
tbreak variables if blockIdx.x == 1 && threadIdx.x == 3 && threadIdx.y == 2
run variables variables variables variables variables variables two-tiles
# expect: [Switching to thread ..., lane 13 (AMDGPU Lane .../13 (1,0,0)[3,2,0])]
print threadIdx
# expect:  = {x = 3, y = 2, z = 0}
print {blockIdx.x, blockDim.x, blockDim.y, gridDim.x, $_lane}
# expect:  = {1, 5, 4, 2, 13}
break 33 if item == 4
tbreak 33 if blockIdx.x == 1 && rare == 110
continue
# expect: lane 11 (
# expect: Temporary breakpoint ...work-items.hip:33

# check variable-kinds: structs, arrays, vectors, references, templates, globals and each kind of pointer.
delete
tbreak variables if blockIdx.x == 0 && threadIdx.x == 1 && threadIdx.y == 1
continue
tbreak 19 if blockIdx.x == 0
continue
bt full
# expect: #0  scaled<double> (amount=@<hex>: 2, factor=<hex>)
# expect:  product = 14<end>
# expect:  near = {5, 6, 7}
print *factor
# expect:  = 7<end>
up
info args
# expect: given = {tag = 103 'g', weight = 2, pair = {8, 9}}
print {corner.w, (float) *in_tile, (float) tile[6], (float) launches, (float) primes[2]}
# expect:  = {3, 106, 106, 77, 5}

# check lane-commands: lanes are listed, selected and applied to. An inactive or unused one is refused.
delete
tbreak variables if blockIdx.x == 0 && threadIdx.x == 0 && threadIdx.y == 0
continue
tbreak 33 if blockIdx.x == 0
continue
# expect: [Switching to thread ..., lane 3 (
info lanes -all 2-3 20
# expect:   2    I     AMDGPU Lane .../2 (0,0,0)[2,0,0]...(inactive)
# expect: * 3    A     AMDGPU Lane .../3 (0,0,0)[3,0,0]...work-items.hip:33
# expect:   20   U 
lane apply all -active -q output rare
# expect: 30110190
lane apply 10-11 print rare
# expect: lane 10 is inactive
# expect:  = 110<end>
lane 20
# error: Lane 20 is unused
lane 4
print item
# error: lane 4 is inactive
set scheduler-locking on
next
# expect: // after the branch
set scheduler-locking off
print {$_lane, item}
# expect:  = {4, 4}
info agents
# expect: * 1    A     AMDGPU Agent (GPUID ...) gfx
info dispatches
# expect: * ...AMDGPU Dispatch ...[10,4,1] [5,4,1] ...variables(

# check set-variable: an assignment changes one lane, and the kernel computes with it. `display` follows the lane.
delete
tbreak variables if blockIdx.x == 0 && threadIdx.x == 2 && threadIdx.y == 0
continue
set scheduler-locking on
advance 30
set variable near[2] = 500
display total
next
# expect: total = 1000<end>
next
# expect: lane 3 (
# expect: total = 8<end>
undisplay
set scheduler-locking off
tbreak variables if blockIdx.x == 0 && threadIdx.x == 4 && threadIdx.y == 1
continue
# expect: variables gave 82 84 1081 119

# check watch-variable: a watchpoint stays with its lane, and goes with its wave.
set variable near[2] = 0
watch near[2] if near[2] == 10
lane 1
continue
# expect: lane 9 (
# expect: New value = 10<end>
tbreak variables if blockIdx.x == 0 && $_dispatch != $launch
set $launch = $_dispatch
continue
# expect: Watchpoint ... deleted because thread ... has exited.
# expect: Temporary breakpoint ..., variables (

# check python-lanes: Python reads variables in the current lane, and a value stays that lane's.
advance 30
python
gdb.execute("lane 5")
fifth = gdb.selected_frame().read_var("near")
gdb.execute("lane 6")
print("got", fifth[1], gdb.parse_and_eval("near[1]"), len(gdb.execute_mi("-lane-info")["lanes"]) % 32)
end
# expect: got 5 6 0

# check shared-memory: where a __shared__ variable's address is not certain, the error says how to reach it.
delete
tbreak 71
continue
print left
# error: did not record where `left' is...64 bytes of shared memory at $_shared
print ((int *) $_shared)[3]
# expect:  = 503<end>
kill
