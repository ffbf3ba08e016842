# build: gcc opencl.c -lOpenCL
# needs: /usr/include/CL/cl.h
# needs: /usr/lib/*/libamdocl64.so

# check opencl: a breakpoint stops a kernel that the OpenCL runtime compiles while the program runs.
# The kernel has no debug information, so GDB must tell from its symbol alone that it is GPU code.
set environment OCL_ICD_VENDORS=libamdocl64.so
break square_each
run
# expect: [Switching to ...<wave>
# expect: Breakpoint 1...square_each
bt
# expect: #0  ...square_each
# never: Backtrace stopped
info frame
# expect: Outermost frame: outermost
print/x $exec
# expect:  = 0xf<end>
tbreak -qualified exit
continue
# expect: the squares are 9 25 49 121
continue
# expect: exited normally]
