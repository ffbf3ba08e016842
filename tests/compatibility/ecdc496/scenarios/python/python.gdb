python print(6 * 7)
source shopping.py
python AtTea("total")
run
print *item
print $depth()
up 3
list-items &bread
continue
