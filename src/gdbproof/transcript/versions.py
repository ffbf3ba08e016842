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
    # The column of linker namespaces, in `info sharedlibrary`.
    replace(r"^(From ++To ++)(?:Linker )?NS ++", r"\1"),
    replace(rf"^({ADDRESS} ++{ADDRESS} ++)(?:\d++|\[\[\d++\]\]) ++(?=Yes |No )", r"\1"),
)
