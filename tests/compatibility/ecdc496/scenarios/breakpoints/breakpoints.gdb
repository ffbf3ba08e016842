# Pending and conditional at once, as a breakpoint in a kernel is.
set breakpoint pending on
break follow if number > 12
break 9 if steps == 2
run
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
