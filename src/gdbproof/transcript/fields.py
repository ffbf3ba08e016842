"""Splitting a line into the text that every run prints, and its addresses and ids.

The same characters mean different things, depending on who wrote the line and after which command.
"""

import re
from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from typing import Literal, NamedTuple

from gdbproof.transcript.addresses import PAGE, address_finder
from gdbproof.transcript.commands import Output, output_of
from gdbproof.transcript.normalisers import LINE_RULES
from gdbproof.transcript.shapes import (
    ADDRESS,
    ADDRESS_MARK,
    BLANKS,
    BREAKPOINT_ROW,
    BREAKPOINT_SET,
    FRAME,
    GPU_ROW,
    HEX,
    HOST_THREAD,
    ID_MARK,
    MAPPED,
    MEMORY_ROW,
    MI_RECORD,
    MID_LINE,
    PROMPT,
    QUOTED,
    SOURCE,
    THREAD_ROW,
    VALUE,
    in_turn,
    on_lines,
    outside_strings,
    replace,
)

_MARKS = re.compile(f"{ADDRESS_MARK}|{ID_MARK}")


class LineContext(NamedTuple):
    command: str | None = None
    """The last one typed, if the session shows any."""
    author: Literal["gdb", "program"] | None = None
    """Known only in a live run."""
    radix: int = 10


class Kind(Enum):
    VALUE = auto()
    """A number in hex that must be the same in every run."""
    WORD = auto()
    """A number in hex that GDB shows as data, such as a register. It may hold an address."""
    ADDRESS = auto()
    ID = auto()
    MARK = auto()
    """An <address> or <id> that was in the text already."""


class Field(NamedTuple):
    kind: Kind
    text: str
    ids: tuple[tuple[str, str], ...] = ()
    """What an id is made of, such as ("queue", "2")."""


class Reading(NamedTuple):
    template: str
    """The line, with a mark in place of each field."""
    fields: tuple[Field, ...]
    thread: str | None = None
    """The number of the thread that stopped, which GDB does not always print."""

    @property
    def stable_text(self) -> str:
        """The line with marks for its addresses and ids."""
        fields = iter(self.fields)

        def show(mark: re.Match[str]) -> str:
            field = next(fields)
            return mark[0] if field.kind in (Kind.ADDRESS, Kind.ID) else field.text

        return _MARKS.sub(show, self.template)


_ABOUT_IDS = re.compile(
    rf"{THREAD_ROW}|{GPU_ROW}|\[(?:Switching to|Current \w++ is|(?:New )?AMDGPU|New process|New inferior) "
    rf"|Thread (?:[\d.]++|{ID_MARK})(?:(?:, lane \d++)? \(.*\):$| has target id )|Last stopped for thread "
    rf"|\[{HOST_THREAD}.* exited with code |\[Inferior \d|\[(?:At|De)taching |(?:At|De)taching (?:to|from) "
    r"|process \d++ is executing |warning: |Process .+ created; pid = |[ \t]++Using the running image of "
)
_PORT = re.compile(r"^(Remote debugging using \S*:|Listening on port )\d++$")
# What GDB prints while the program runs. Unless the run was live, any other line there is the program's.
_STOP_REPORT = re.compile(
    rf"{FRAME}|{VALUE}|{SOURCE}|{MID_LINE}|{BREAKPOINT_SET}|{_ABOUT_IDS.pattern}|Thread [\d.]++ |{MI_RECORD}"
    rf"|(?==> | *+{MAPPED}| *+{ADDRESS_MARK}| *+{ADDRESS} <){MEMORY_ROW}|{re.escape(PROMPT)}"
    r"|(?:Backtrace stopped: )?Cannot access memory at address |.+:\d++: Error in sourced command file:$"
    r"|\(No debugging symbols found in "
)
_GPU_FAULT = re.compile(r"(?:Memory access fault|HW Exception) by GPU node-|Queue 0x\w++ aborting with error")
# Debian's runtime follows that with the mappings near the fault, which lie in no fixed order.
_without_mappings = on_lines(
    rf"{HEX}, {HEX}, (?:System|VRAM)|{BLANKS}(?:Address|Owner|In block): 0x|(?:\t\t| {{16}}){HEX}$",
    replace(MAPPED, ADDRESS_MARK),
)
_SOURCE = re.compile(rf"(?!{BREAKPOINT_ROW}){SOURCE}")
_MI_RECORD = re.compile(MI_RECORD)

# GDB names the thread at a stop only once the program has had a second one, which is up to its runtime.
_WHO_STOPPED = re.compile(
    r'Thread ([\d.]++) (?:"[^"\n]*+" )?(?:(?P<signal>(?=received signal |stopped\.$))'
    r"|hit (?=(?:Temporary |Hardware )?(?:\w++ |access \(read/write\) )?\w+point \d))"
)
_SWITCH_TO_WAVE = re.compile(r"\[Switching to thread ([\d.]++)(?:, lane \d++)? \((AMDGPU .+)\)\]")
_THREAD_NAME = r'(?: \(id [\d.]++\))?(?: ++"[^"\n]*+")?'
_plain_thread_names = in_turn(
    replace(r"(?<=^\[Inferior \d \()Remote target", f"process {ID_MARK}"),
    outside_strings(
        rf'(?<!^)(?:(?P<kept>Thread {HEX} \(LWP \d++\)|Thread [\d.]++|\)[/\[][\d?,]++\]?(?= ++"))'
        rf'|(?:LWP |process (?=\d++ ++"))(?P<number>\d++)){_THREAD_NAME}',
        lambda found: found["kept"] or f"Thread {found['number']}",
    ),
)
_register_once = replace(rf"^([a-z]\w*+ {MAPPED}) \d++$", r"\1")  # and not again in decimal

# A group's name says what its id stands for; a digit at its end only keeps the names apart.
_IDS = (
    rf"(?<=.Thread )(?:{HEX} \(LWP (?P<process1>\d++)\)|(?:\d++\.)?(?P<process2>\d++))"
    r'|(?:(?<=\bprocess )|(?<=\bpid = )|(?<=\bpid="))(?P<process3>\d++)'
    r"|(?:(?<=^[* ] )|(?<=hread )|(?<=hread is ))(?P<thread1>[\d.]++)(?=(?:, lane \d++)? \(?AMDGPU [WL])"
    r'|(?<=thread-id=")(?P<thread2>\d++)'
    r"|(?:(?<=Wave |Lane )|(?<=Queue )|(?<=Dispatch ))(?P<agent>\d++):(?P<queue>\d++)"
    r"(?::(?:(?P<dispatch>\d++)|\?))?(?::(?P<wave1>\d++))?(?!:)"
    r"|(?<=\?:\?:\?:)(?P<wave2>\d++)|(?<=\(GPUID )(?P<gpu>\d++)"
    r'|(?:(?<=\(QID )|(?<=\(PKID )|(?<=\bcore="))\d++|(?<=[ "])(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.\d\b'
)
_NUMBER = rf"(?P<mark>{_MARKS.pattern})|(?P<hex>\b{HEX})"
_MI_STRING = r'\\"(?>(?:\\\\\\.|\\\\[^\\]|[^"\\\n])*)(?:\\")?'
_IN_TEXT = re.compile(_NUMBER)
_IN_VALUES = re.compile(rf"(?P<string>{QUOTED})|(?<=\bsi_pid = )(?P<process>\d++)|{_NUMBER}")
_IN_NAMES = re.compile(rf"(?P<string>{QUOTED})|{_IDS}|{_NUMBER}")
_IN_MI = re.compile(rf"(?P<string>{_MI_STRING})|{_IDS}|{_NUMBER}")


@lru_cache(maxsize=256)  # The search for a difference reads the lines around it many times.
def read(text: str, context: LineContext) -> Reading:
    output = output_of(context.command)
    while_running = not context.author and output is Output.STOPS
    text = _without_mappings(text)
    if "0x" in text and _GPU_FAULT.search(text):  # The ROCm runtime's own message.
        return _split(text, _IN_TEXT, _in_fault_message)
    if context.author == "program" or (while_running and not _STOP_REPORT.match(text)):
        return _split(text, _IN_TEXT, lambda _: Kind.VALUE)
    text, thread = _without_thread(text)
    for rule in LINE_RULES.values():
        text = rule(text)
    command = context.command or ""
    if _SOURCE.match(text) and not command.startswith("info "):
        return _split(text, _IN_TEXT, lambda _: Kind.VALUE)
    if _MI_RECORD.match(text):
        pattern = _IN_MI
    elif _ABOUT_IDS.match(text) or command.startswith("info proc"):
        text, pattern = _plain_thread_names(text), _IN_NAMES
    else:
        text, pattern = _register_once(_PORT.sub(rf"\1{ID_MARK}", text)), _IN_VALUES
    if "0x" not in text:
        return _split(text, pattern, lambda _: Kind.VALUE, thread)
    is_address = address_finder(text, output, context.radix)
    data = Kind.VALUE if output is Output.VALUES and context.radix == 10 else Kind.WORD
    return _split(text, pattern, lambda number: Kind.ADDRESS if is_address(number) else data, thread)


def _in_fault_message(number: re.Match[str]) -> Kind:
    is_code = number.string.endswith("code: ", 0, number.start())
    return Kind.VALUE if is_code or int(number[0], 16) < PAGE else Kind.ADDRESS


def _without_thread(text: str) -> tuple[str, str | None]:
    if who := _WHO_STOPPED.match(text):
        return ("" if who["signal"] is None else "Program ") + text[who.end() :], who[1]
    if switch := _SWITCH_TO_WAVE.fullmatch(text):
        return f"[Switching to {switch[2]}]", switch[1]
    return text, None


def _split(
    text: str, pattern: re.Pattern[str], kind_of: Callable[[re.Match[str]], Kind], thread: str | None = None
) -> Reading:
    fields: list[Field] = []

    def take(found: re.Match[str]) -> str:
        if found.lastgroup == "string":
            # A string's own numbers are no fields, but what looks like a mark needs its entry in the list.
            fields.extend(Field(Kind.VALUE, mark) for mark in _MARKS.findall(found[0]))
            return found[0]
        if found.lastgroup == "mark":
            fields.append(Field(Kind.MARK, found[0]))
            return found[0]
        if found.lastgroup == "hex":
            fields.append(Field(kind_of(found), found[0]))
            return ADDRESS_MARK
        ids = ((name.rstrip("123"), value) for name, value in found.groupdict().items() if value)
        fields.append(Field(Kind.ID, found[0], tuple(ids)))
        return ID_MARK

    return Reading(pattern.sub(take, text), tuple(fields), thread)
