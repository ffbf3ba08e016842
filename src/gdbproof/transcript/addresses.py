"""Telling an address from a value in hex. The place in the line decides; the digits alone never do."""

import re

from gdbproof.transcript.rules import in_turn, on_lines, outside_strings, replace
from gdbproof.transcript.shapes import (
    ADDRESS_MARK,
    BREAKPOINT_ROW,
    FRAME,
    HEX,
    LIBRARY_ROW,
    MEMORY_ROW,
    VALUE,
    VARIABLE,
)

FIRST_PAGE = 0x1000  # below it, a pointer is null or a member of null
_POISON = re.compile(r"0x(?:(..)\1{3,7}|(?:deadbeef|deadc0de|baadf00d|cafebabe){1,2}|7f{11})")
# Where Linux puts heaps, stacks and libraries on x86-64, POWER and AArch64.
_MAPPED = r"0x(?:5[56][0-9a-f]{10}|7[0-9a-f]{11}|(?:aaa[ab]|ffff)[0-9a-f]{8})\b"


def _pointer(found: re.Match[str]) -> str:
    digits = found[0]
    return digits if int(digits, 16) < FIRST_PAGE or _POISON.fullmatch(digits) else ADDRESS_MARK


def _location(found: re.Match[str]) -> str:
    """Code does lie in the first page: on a board, or in a file that is not loaded yet."""
    return ADDRESS_MARK if int(found[0], 16) else "0x0"


_every_location = outside_strings(rf"\b{HEX}", _location)
_first_location = replace(rf"\A(.*?)({HEX})", lambda found: found[1] + _every_location(found[2]))
_pointers = outside_strings(
    # After a pointer's type, `@` or a function's type; or before the symbol or string that it points to.
    rf"(?:(?<=\*\) )|(?<=\)\) )|(?<=\]\) )|(?<=\* const\) )|(?<=restrict\) )"
    rf"|(?<=@)|(?<=\)\}} )|(?<=at address )){HEX}"
    rf'|\b{HEX}(?= (?:<(?!repeats |incomplete )|[LuU]?"))',
    _pointer,
)

addresses = in_turn(
    on_lines(
        rf"(?:Temporary b|B|Hardware assisted b)reakpoint \d++ at {HEX}|Dprintf \d++ at {HEX}"
        rf"|(?={MEMORY_ROW})(?:=> | *+){HEX}|{BREAKPOINT_ROW}[a-z ]*+{HEX} ",
        _first_location,
    ),
    on_lines(
        rf"{LIBRARY_ROW}|Line \d++ of \"|Symbol \".+ at (?:address )?{HEX}|Dump of assembler code from "
        rf"|Note: breakpoints? \d.* also set at pc |Stack level \d++, frame at |[ \t]++\.\w++_addr = "
        rf"| (?:(?:called by|caller of) frame at|Locals at|\w++ = {HEX} in) |  \w++ at {HEX}(?:,|$)"
        rf"|(?:[re]?(?:ip|sp|bp)|pc|fp|lr|[fg]s_base) ++{HEX} ++{HEX}",
        _every_location,
    ),
    on_lines(FRAME, outside_strings(rf"\b{HEX}(?= in )", _location)),
    on_lines(r" Arglist at 0x", _first_location),
    on_lines(
        rf"{FRAME}|{VALUE}|{VARIABLE}|{MEMORY_ROW}| Arglist at |Cannot access memory at address ", _pointers
    ),
)

# GDB shows a pointer with no type when it is an argument, a member or a local. `print/x` shows numbers alike.
probable_addresses = in_turn(
    on_lines(rf"{FRAME}| Arglist at ", outside_strings(rf"(?<=\w=){HEX}", _pointer)),
    on_lines(rf"{VALUE} (?!0x)|{VARIABLE}", outside_strings(rf"(?:(?<=[=,] )|(?<=\{{)){_MAPPED}", _pointer)),
)
