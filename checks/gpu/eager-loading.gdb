# build: hipcc kernels.hip

# check condition-eager-loading: with HIP_ENABLE_DEFERRED_LOADING=0, a conditional breakpoint can be set at main.
shell cp kernels 'two words#1'
file 'two words#1'
set environment HIP_ENABLE_DEFERRED_LOADING=0
start add
# expect: Temporary breakpoint 1...main
set $launch = &launch_number
set $total = &device_total
break add_amount if *$launch == 3
# expect: Breakpoint 2 at <hex>
continue
# expect: [Switching to ...<wave>
# expect: Breakpoint 2...add_amount
print **$total
# expect:  = 30<end>
tbreak job_done
continue
# expect: the total is 100

# check code-object-path: GDB reads the code object of a program whose name is escaped in the URI.
info sharedlibrary words
# expect: Yes...file://.../two%20words%231#offset=
delete
continue
# expect: exited normally]
