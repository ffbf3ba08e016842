# libstdc++'s own printers. A GDB outside /usr must be told where the system keeps them.
add-auto-load-scripts-directory /usr/share/gdb/auto-load
add-auto-load-safe-path /usr/share/gdb/auto-load
python import gdb.printing
break 12
run
print river
print depths
print bridges
print tolls
print depths[1] + depths.size()
continue
