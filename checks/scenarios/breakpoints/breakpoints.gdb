# Pending until its library is loaded, as a breakpoint in a kernel is.
set breakpoint pending on
break follow
break 9 if steps == 2
run

# Each stop now shows that a condition was false before it, and true there.
condition 1 number > 12
continue
print number
continue
backtrace
finish

# A changed condition, and a hit that is ignored.
condition 1 number < 8
delete 2
ignore 1 1
continue
delete 1
continue
