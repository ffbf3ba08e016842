"""Line breaks and padding, which follow from the width of the terminal, of paths and of ids."""

import re

from gdbproof.transcript.rules import on_lines, outside_strings, replace
from gdbproof.transcript.shapes import (
    BREAKPOINT_ROW,
    FRAME,
    LIBRARY_ROW,
    REGISTER_ROW,
    THREAD_ROW,
    VALUE,
    VARIABLE,
)

_OPEN_CALL = r"(?=[A-Za-z_(])(?!\(gdb\) ).* \((?:$|\w++=|\)$)"
_WRAPS = re.compile(
    rf"{FRAME}|{VALUE}|{VARIABLE} (?:[{{@(]|std::)|{BREAKPOINT_ROW}|{_OPEN_CALL}|Line \d++ of "
    r"|Thread [\d.]++ .*hit |Run till exit | (?:\w++ = 0x|Arglist at )"
)
_CONTINUATION = re.compile(
    r" ++(?:at .+:\d++$|from \S++$|(?:starts|is) at address |and ends at |but contains no code|saved \w++ = )"
)
_NEW_ROW = re.compile(THREAD_ROW)


def wrapped_lines(text: str) -> str:
    """Join what GDB broke at the terminal's width. It indents the rest, and breaks only at certain places."""
    pieces: list[str] = []
    first = last = ""
    wraps = None  # whether `first` is a line that GDB may break; worked out once, and only if needed
    for line in text.split("\n"):
        if line.startswith("  ") and (last.endswith((",", "(", "{", "=")) or _CONTINUATION.match(line)):
            wraps = bool(_WRAPS.match(first)) if wraps is None else wraps
            if wraps and not _NEW_ROW.match(line):
                pieces += ("" if last.endswith(("(", "{")) else " ", line.lstrip(" "))
                last = line
                continue
        pieces += ("\n", line)
        first = last = line
        wraps = None
    return "".join(pieces[1:])


_HEADING = r" *+(?:Id ++Target Id|Num ++(?:Type|Description)|From ++To) "
_TABLE_ROW = rf"{_HEADING}|{THREAD_ROW}|{BREAKPOINT_ROW}|{LIBRARY_ROW}|{REGISTER_ROW}|[* ] \d++ ++<null> "

padding = on_lines(
    _TABLE_ROW,
    outside_strings(r"(?<=\S) {2,}+", lambda _: " "),
    replace(r"^ ++", "  "),
)
