"""One of each kind of extension that users write."""

import gdb
import gdb.printing


class ItemPrinter:
    def __init__(self, item):
        self._item = item

    def to_string(self):
        return f"{self._item['name'].string()} for {int(self._item['cents']) / 100:.2f}"


class ListItems(gdb.Command):
    def invoke(self, argument, from_tty):
        item = gdb.parse_and_eval(argument)
        while item:
            print(item.dereference())
            item = item["next"]


class Depth(gdb.Function):
    def invoke(self):
        frame, depth = gdb.newest_frame(), 0
        while frame.name() != "main":
            frame, depth = frame.older(), depth + 1
        return depth


class AtTea(gdb.Breakpoint):
    def stop(self):
        item = gdb.selected_frame().read_var("item")
        return bool(item) and item["name"].string() == "tea"


printers = gdb.printing.RegexpCollectionPrettyPrinter("shopping")
printers.add_printer("item", "^item$", ItemPrinter)
gdb.printing.register_pretty_printer(None, printers)
ListItems("list-items", gdb.COMMAND_DATA)
Depth("depth")
gdb.events.exited.connect(lambda event: print("Python saw the exit code", event.exit_code))
