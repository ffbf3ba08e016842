# build: gcc ledger.c -pthread

# check threads: `info threads` lists them, and `thread` and `thread apply` move among them.
tbreak both_counting
run threads
info threads
# expect: * 1 ...both_counting
# expect:   2 ...count (which=0x0)
# expect:   3 ...count (which=0x1)
thread 3
# expect: [Switching to thread 3 (Thread <hex>
print which
# expect:  = (void *) 0x1<end>
thread apply 2 print which
# expect:  = (void *) 0x0<end>

# check scheduler-locking: with it, one thread runs while the others stay where they are.
set $own = counts[1]
set $other = counts[0]
set scheduler-locking on
next 6
print counts[1] > $own && counts[0] == $other
# expect:  = 1<end>
set scheduler-locking off
kill

# check non-stop: one thread stops at a breakpoint while the others run on.
set non-stop on
tbreak both_counting
run threads
info threads
# expect: * 1 ...both_counting
# expect:   2 ...(running)
# expect:   3 ...(running)
set variable stop = 1
continue
# expect: exited normally]
