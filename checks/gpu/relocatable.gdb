# With -fgpu-rdc, the host's stand-in for a __device__ variable is a global symbol of the same name.
# build: hipcc corners.hip -O1 -fgpu-rdc
# build: hipcc kernel.hip --genco -nogpuinc -nogpulib

# check relocatable-globals: a wave reads its own variables in a program with relocatable device code.
tbreak globals_changed
run globals spin wiped
print exported
# expect:  = 111<end>
print file_local
# expect:  = 122<end>

# check disassembly-with-source: a kernel can be disassembled with its bytes and its source lines.
disassemble /rs store_seven
# expect: // the store
# expect: _store_
# expect: 00 00 ... bf...s_endpgm

# check attach-again: GDB leaves a running kernel, attaches again, and finds its wave.
tbreak all_spinning
continue
set $flags = flags
pipe info inferiors | sed -nE 's/.* process ([0-9]+) .*/attach \1/p' >attach.gdb
detach
source attach.gdb
info threads
# expect: AMDGPU Wave ...keep_spinning
set variable $flags[1] = 1

# check wiped-code-object: a code object in memory keeps its symbols after the program has overwritten that memory.
tbreak add_offset
continue
# expect: breakpoint ...add_offset...kernel.hip:

# check same-name: a name that the host and two code objects have means that of the selected thread's code.
whatis namesake
# expect: void (long)
thread 1
frame function main
whatis namesake
# expect: void (char)

# check code-object-read-again: GDB is made to read the wiped memory as a code object, and the program still ends.
nosharedlibrary
sharedlibrary
continue
# expect: exited normally]
