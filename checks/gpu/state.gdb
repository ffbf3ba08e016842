# Reading and changing a stopped wave's registers and memory.
# build: hipcc kernels.hip

# check registers-and-disassembly: a wave has registers and instructions. With one work-item, one lane is active.
start registers registers registers registers registers registers add
set $total = &device_total
tbreak mix_registers
continue
disassemble
# expect: => <hex> <+
# expect: s_mov_b32 s20, 40
# expect: s_endpgm
# never: <illegal instruction>
advance *registers_loaded
x/i $pc
# expect: => <hex> <...s_add_...u32 s20, s20, 0x3e8
info registers pc s20
# expect: pc...<hex>...<
# expect: s20...0x28...40
print/x $exec
# expect:  = 0x1<end>
print $v20[0]
# expect:  = 2<end>
x/i 0
# error: Cannot access memory at address 0x0
disassemble keep_spinning
# expect: s_cbranch...<keep_spinning

# check register-groups: `info registers` lists scalar, vector and system registers, each with its type.
delete
tbreak *registers_loaded
continue
info registers
# expect: v20 ...{0x2, 
# expect: s20 ...0x28
# expect: exec ...0x1
info registers scalar
# expect: s20 ...0x28
# never: v20
info registers vector
# expect: v20 ...{0x2, 
# never: s20
info registers system
# expect: mode ...<hex>...[ ...FP_ROUND.32=NEAREST_EVEN ...FP_DENORM.64_16=FLUSH_NONE
# expect: status ...<hex>...[ 
# never: s20
maint print raw-registers
# expect: s20 ...0x00000028
whatis $pc
# expect: type = void (*)(
whatis $exec
# expect: type = uint
whatis $s20
# expect: type = int32_t
whatis $v20
# expect: type = int32_t __attribute__ ((vector_size(
ptype $mode
# expect: type = flag 
# expect: FP_DENORM.32 @4-5;

# check types: expressions in a wave use the sizes of the GPU's types.
print {sizeof(short), sizeof(int), sizeof(long), sizeof(long long), sizeof(float), sizeof(double), sizeof(void *)}
# expect:  = {2, 4, 8, 8, 4, 8, 8}
print sizeof(long double)
# expect:  = 16<end>
print '\310'
# expect:  = 200 '
print $s20 / 16.0
# expect:  = 2.5<end>

# check write-registers: the kernel computes with the values that GDB writes. It stores s20 ^ v20.
delete
tbreak *registers_loaded
continue
set variable $s20 = 64
set variable $v20[0] = 3
tbreak job_done
continue
# expect: the total is 67

# check registers-after-write: GDB shows what the wave has after a write, in bits that are fixed or follow another register.
delete
tbreak *registers_loaded
continue
set $before = $pc
set variable $pc = (char *) $pc + 1
print $pc == $before
# expect:  = true
set $lanes = $exec
print $status
# never: EXECZ
set variable $exec = 0
print $status
# expect: EXECZ
set variable $exec = $lanes
tbreak job_done
continue
# expect: the total is 42

# check display: `display` shows a register and the next instruction after each step.
delete
tbreak *registers_loaded
continue
display $s20
display/i $pc
stepi
# expect: $s20 = 1040
# expect: => <hex> <...s_sub_...u32 s20, s20, 0x3e8
undisplay

# check debug-messages: the logs that a bug report is asked for show a step, in GDB and in amd-dbgapi.
delete
tbreak *registers_loaded
continue
with debug amd-dbgapi on -- stepi
# expect: [amd-dbgapi] resume: scope_ptid
# expect: [amd-dbgapi] ...event_kind = WAVE_STOP
# never: [amd-dbgapi-lib]
set debug amd-dbgapi-lib log-level trace
show debug amd-dbgapi-lib log-level
# expect: log level is trace.
stepi
# expect: [amd-dbgapi-lib] ...amd_dbgapi_wave_resume (
set debug amd-dbgapi-lib log-level warning
stepi
# never: [amd-dbgapi

# check memory: `x` reads a GPU's memory, from a wave and from the host, and the kernel sees what GDB writes.
delete
tbreak add_amount
ignore $bpnum 1
continue
x/2dw *$total
# expect: <hex>:	10	0<end>
set variable **$total = 1000
thread apply 1 x/dw *$total
# expect: <hex>:	1000<end>
x/dw 0
# error: Cannot access memory at address 0x0
tbreak job_done
continue
# expect: the total is 1090
continue
# expect: exited normally]
