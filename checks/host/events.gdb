# build: gcc ledger.c -pthread

# check signals: a signal stops the program, and is passed on or dropped as the user chooses.
run events
# expect: received signal SIGUSR1
signal 0
# expect: received signal SIGUSR1
# never: handled signal
tbreak kill
continue
# expect: handled signal 10

# check interrupt: Ctrl-C stops a program that is running.
continue
# expect: received signal SIGINT, Interrupt.
bt
# expect:  in main (
kill

# check catchpoints: GDB stops at a fork, an exec and a system call.
catch fork
catch exec
run fork
# expect: (forked process 
continue
# expect: (exec'd ...ledger)
catch syscall write
continue
# expect: (call to syscall write)
kill
