"""Telling an address from a value, among the numbers that GDB prints in hex."""

import re
from collections.abc import Callable

from gdbproof.transcript.commands import Output
from gdbproof.transcript.shapes import (
    ADDRESS,
    BREAKPOINT_ROW,
    BREAKPOINT_SET,
    FRAME,
    GPU_ROW,
    LIBRARY_ROW,
    MAPPED,
    MEMORY_ROW,
    MI_RECORD,
    MID_LINE,
    VALUE,
    VARIABLE,
)

PAGE = 0x1000
LOW_MEMORY = 1 << 30  # A program that is not position-independent lies below it, with its heap.
_STACK_ALIGNMENT = 16
_STACKS = range(0x7FFC << 32, 1 << 47)
_FIXED_LIBRARIES = range(0x7FFF << 32, 0x7FFFF8 << 24)  # where they lie with randomisation off

_MAPPED = re.compile(MAPPED)
_POISON = re.compile(r"0x(?:(..)\1{3,7}|(?:deadbeef|deadc0de|baadf00d|cafebabe){1,2}|7f{11})")

# Lines in which every number is an address.
_ONLY_ADDRESSES = re.compile(
    rf"{LIBRARY_ROW}|(?={GPU_ROW}).* Queue |Line \d++ of \"|Symbol \".+ at (?:address )?{ADDRESS}"
    r"|Dump of assembler code from |Note: breakpoints? \d.* also set at pc |Stack level \d++, frame at "
    rf"|[ \t]++\.\w++_addr = | (?:(?:called by|caller of) frame at|Locals at|\w++ = {ADDRESS} in) "
    rf"|  \w++ at {ADDRESS}(?:,|$)|(?:[re]?(?:ip|sp|bp)|pc|fp|lr|[fg]s_base) ++{ADDRESS}(?: ++{ADDRESS}|$)"
    r"|No line number information available for address "
)
# The start of a line that has one address, and then data.
_BEFORE_AN_ADDRESS = re.compile(
    rf"{BREAKPOINT_SET}|(?={MEMORY_ROW})(?:=> | *+)|{BREAKPOINT_ROW}[a-z ]*+| Arglist at |(?={MID_LINE})"
)
_FRAME = re.compile(rf"{FRAME}| Arglist at ")
_VALUE = re.compile(
    rf"{VALUE}|{MEMORY_ROW}|{MI_RECORD}|(?:Backtrace stopped: )?Cannot access memory at address "
)
_VARIABLE = re.compile(VARIABLE)

# What stands just before or after a number.
_NEAR = 24
_MI_ADDRESS = re.compile(r'[,{](?:addr|address|from|to|begin|end|pc|kernel-\w++|completion)="$')
_TYPE = re.compile(r"(?:\) |@|\)\} |\w#|at address )$")
_TARGET = re.compile(r' (?:<(?!repeats |incomplete )|[LuU]?\\?")')
_ARGUMENT = re.compile(r"\w=$")
_MEMBER = re.compile(r'(?:[=,] |\{|[,{]value=")$')
_WHOLE_VALUE = re.compile(rf'{VALUE} |\d*+\^done,value="|\^done,register-values=.*')


def address_finder(line: str, output: Output, radix: int) -> Callable[[re.Match[str]], bool]:
    """Tells whether a number that was found in this line of GDB's is an address."""
    only_addresses = output is Output.ADDRESSES or _ONLY_ADDRESSES.match(line)
    first_address = found.end() if (found := _BEFORE_AN_ADDRESS.match(line)) else None
    is_frame, is_value = _FRAME.match(line), _VALUE.match(line)
    is_variable = output is not Output.TEXT and _VARIABLE.match(line)
    whole_value = found.end() if (found := _WHOLE_VALUE.match(line)) else None
    formatted = output in (Output.NUMBERS, Output.TEXT) or radix != 10 or re.match(r"\d++: /", line)

    def is_address(number: re.Match[str]) -> bool:
        start, value = number.start(), int(number[0], 16)
        before = line[max(0, start - _NEAR) : start]
        in_function = is_frame and line.startswith(" in ", number.end())
        if only_addresses or start == first_address or in_function or _MI_ADDRESS.search(before):
            return value != 0  # Code does lie in the first page: on a board, or in a file that is not loaded.
        if value < PAGE or _POISON.fullmatch(number[0]):
            return False
        if _TYPE.search(before) or _TARGET.match(line, number.end()):
            is_gdbs = is_frame or is_value or output in (Output.VALUES, Output.NUMBERS)
            return bool(is_gdbs or (is_variable and (value < LOW_MEMORY or is_mapped(number[0]))))
        # GDB shows a pointer with no type as an argument, a member or a local. `print/x` shows numbers alike.
        if is_frame and _ARGUMENT.search(before):
            return radix == 10
        if formatted or not _MEMBER.search(before) or (whole_value is not None and start <= whole_value):
            return False
        if output is Output.VALUES:
            return True
        return bool(is_value or (is_variable and output is Output.UNKNOWN)) and is_mapped(number[0])

    return is_address


def is_mapped(number: str) -> bool:
    return bool(_MAPPED.fullmatch(number))


def may_have_moved(one: str, other: str) -> bool:
    """Whether two words of data can be one address in two runs. Randomisation keeps an address's low bits."""
    if not (is_mapped(one) and is_mapped(other)):
        return False
    values = int(one, 16), int(other, 16)
    on_stack = all(v in _STACKS for v in values) and not all(v in _FIXED_LIBRARIES for v in values)
    return (values[0] - values[1]) % (_STACK_ALIGNMENT if on_stack else PAGE) == 0
