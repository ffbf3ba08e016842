# build: hipcc kernels.hip

# check condition-eager-loading: with HIP_ENABLE_DEFERRED_LOADING=0, a conditional breakpoint can be set at main.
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
kill
