"""Messages that were reworded between GDB releases, or by ROCgdb."""

from gdbproof.transcript.rules import in_turn, on_lines, replace
from gdbproof.transcript.shapes import ADDRESS, VALUE

wording = in_turn(
    replace(r"Unhandled dwarf expression opcode", "Unhandled DWARF expression opcode"),
    replace(r"^(?:warning: )?(\d++[ \t].+: No such file or directory)\.?$", r"warning: \1"),
    replace(
        r"^No breakpoints, watchpoints, tracepoints, or catchpoints\.$", "No breakpoints or watchpoints."
    ),
    on_lines(VALUE, replace(r"^([^\"]*?= \(void \(\*\)\()void(?=\)\) )", r"\1")),
    # Up to 15, GDB repeats the condition of a pending breakpoint.
    on_lines(r"(?:Temporary b|B)reakpoint \d++ \(.*\) pending\.$", replace(r" if .*(?=\) pending\.$)", "")),
    # As a program with threads exits, GDB may take its last thread for a new process.
    replace(r"^\[New process (\d++)(?: \(id \d++\))?\]\n(?=\[Inferior \d++ \(process \1\) exited )", ""),
    # The column of linker namespaces, in `info sharedlibrary`.
    replace(r"^(From ++To ++)(?:Linker )?NS ++", r"\1"),
    replace(rf"^({ADDRESS} ++{ADDRESS} ++)(?:\d++|\[\[\d++\]\]) ++(?=Yes |No )", r"\1"),
)
