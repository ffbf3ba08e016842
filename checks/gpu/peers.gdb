# build: hipcc sharing.hip -O1
# only: several-gpus

# check concurrent-gpus: waves of two GPUs stop together, and each reads the memory of both.
tbreak prepared
run two-gpus peer
pipe info threads | grep -Eo 'AMDGPU (Wave|Lane) [0-9]+' | sort -u | wc -l
# expect: 2<end>
set $first = on_gpu[0]
set $second = on_gpu[1]
pipe thread apply all -q -s printf "words %d %d\n", *$first + 0 * $s0, *$second | grep -c 'words 100 101'
# expect: 2<end>

# check copy-between-gpus: both waves then read what the host has copied from one GPU to the other.
tbreak copied
continue
pipe thread apply all -q -s printf "words %d %d\n", *$first + 0 * $s0, *$second | grep -c 'words 100 100'
# expect: 2<end>

# check peer-watchpoint: a watchpoint on one GPU's memory stops the other GPU's wave that writes there.
tbreak prepared
continue
watch -location *on_gpu[0]
continue
# expect: [Switching to ...<wave>
# expect: New value = 2
delete
continue
# expect: exited normally]
