start
next
next
next
next
print *on_device@4
next
next
print *on_device@4
print readings
next
print readings
continue
