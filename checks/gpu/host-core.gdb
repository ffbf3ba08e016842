# build: hipcc corners.hip -O1

# check core-file-beside-wave: a core file that is written while a wave is selected has the host's stacks and memory.
tbreak store_seven
run store
# expect: [Switching to ...<wave>
generate-core-file host.core
# expect: Saved corefile host.core
continue
# expect: exited normally]
core-file host.core
bt
# expect:  in main (
frame function main
print *job
# expect:  "store"<end>
shell rm host.core
