"""Regular expressions for the kinds of line that GDB prints, and helpers that make rules of them.

Every pattern in this package must take linear time: anchor it, and make its repeats possessive. Write a
repeated group as `(?>(?:...)*)`, because Debian 12's Python 3.11.2 matches `(?:...)*+` wrongly.
"""

import re
from collections.abc import Callable

_FIELD = r"(?:\d{1,20}|\?)"
_TRIPLE = rf"{_FIELD},{_FIELD},{_FIELD}"
_IDS = rf"{_FIELD}(?::{_FIELD}){{3}}"
_WORKGROUP = rf"(?:\({_TRIPLE}\)/)?\({_TRIPLE}\)"  # after its cluster, on a GPU that has those
WAVE = rf"AMDGPU Wave {_IDS} {_WORKGROUP}/{_FIELD}"
LANE = rf"AMDGPU Lane {_IDS}/{_FIELD} {_WORKGROUP}\[{_TRIPLE}\]"

_NUMBER = r"(?:0[xX][0-9a-fA-F]{1,16}|\d{1,20})"
CODE_OBJECT = (
    r"(?:file://(?P<path>(?>(?:[^\s%#?:]++|%[0-9a-fA-F]{2})+))|memory://\d{1,10}(?:/mem)?)"
    rf"(?:[#?]offset={_NUMBER}&size={_NUMBER})?(?![\w%#?&/])"
)


PROMPT = "(gdb) "
ADDRESS_MARK = "<address>"
ID_MARK = "<id>"

HEX = r"0x[0-9a-f]++"
ADDRESS = rf"(?:{HEX}|{ADDRESS_MARK})"
BLANKS = r"[ \t]++"
# A string that is never closed runs to the end of its line.
QUOTED = r"""(?:"(?>(?:[^"\\\n]++|\\.)*)"?|'\\?.')"""

# Where 64-bit Linux puts programs, heaps, stacks and libraries on x86-64, POWER and AArch64.
MAPPED = r"0x0*+(?:(?:5[5-9a-f]|6[0-5]|7[0-9a-f])[0-9a-f]{10}|(?:aaa[ab]|ffff)[0-9a-f]{8})\b"

HOST_THREAD = rf"(?:Thread {HEX} \(LWP \d++\)|Thread \d++(?:\.\d++)?|LWP \d++)"
THREAD_ROW = rf"[* ] *+(?:[\d.]++|{ID_MARK}) ++(?:Thread|LWP|process|AMDGPU Wave) "
GPU_ROW = r"[* ] *+[\d.]++ ++(?:[A-Z] ++)?AMDGPU (?:Agent|Queue|Dispatch|Lane) "  # ROCgdb's tables
BREAKPOINT_ROW = (
    r"\d++(?:\.\d++ ++[ynN][-*]? | ++(?:breakpoint|dprintf|catchpoint|(?:\w++ )?(?:watch|break)point) )"
)
_SYMBOLS_READ = r"(?:\d++ ++)?(?:Yes|No)(?: \(\*\))? ++"
LIBRARY_ROW = rf"(?:{ADDRESS} ++{ADDRESS} ++{_SYMBOLS_READ}(?=\S)| ++{_SYMBOLS_READ}(?=/|\S++$))"
REGISTER_ROW = rf"[a-z]\w*+ ++{ADDRESS} ++(?:-?\d++$|{ADDRESS}|\[)"
MEMORY_ROW = rf'(?:=> {ADDRESS}[ :]| *+{ADDRESS}(?: <.*>:[ \t]|:(?:\t|  | "| 0x)))'
SOURCE = r"\d++(?:\t|  )"
MID_LINE = rf"{ADDRESS}{BLANKS}\d++(?:\t|  |$)"  # a stop inside a source line, as after `stepi`
BREAKPOINT_SET = r"(?:(?:Temporary b|B|Hardware assisted b)reakpoint|Dprintf) \d++ at "
STOP = r"(?:(?:Temporary b|B)reakpoint [\d.]++, |(?:Temporary c|C)atchpoint \d++ \()"
_BARE_FRAME = (
    r"(?=[A-Za-z_(])(?!\(gdb\) )(?=.* \((?:\)|\w++(?:@entry)?=|\.\.\.))"
    r"(?=(?>.*\) at ).+:\d++$|.*\) from (?:/|[^\s/.]*+[/.]))"
)
FRAME = rf"(?:#\d++ ++(?=.* \()|{STOP}|{ADDRESS} in (?=.* \()|{THREAD_ROW}|{GPU_ROW}|{_BARE_FRAME})"
VALUE = r"(?:(?:Value returned is )?\$\d++|\d++: (?>.+?(?= =))|(?:Old value|New value|Value)) ="
# `info locals`, `bt full` and the members of a pretty structure; but a program can print the same.
VARIABLE = r" *+(?:[A-Za-z_][\w.:@]*+|\[\S++) ="
MI_RECORD = r"\d*+[*^=][a-z][a-z-]*+,[a-z][\w-]*+="

Rule = Callable[[str], str]


def replace(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Rule:
    compiled = re.compile(pattern, re.MULTILINE)
    return lambda text: compiled.sub(replacement, text)


def drop(*patterns: str) -> Rule:
    """Remove the lines that one of the patterns matches in full."""
    return replace(rf"^(?:{'|'.join(patterns)})\n", "")


def on_lines(start: str, *rules: Rule) -> Rule:
    """Apply rules to the lines that start in this way."""
    rule = in_turn(*rules)
    return replace(rf"^(?={start}).+", lambda line: rule(line[0]))


def outside_strings(pattern: str, replacement: Callable[[re.Match[str]], str]) -> Rule:
    return replace(rf"(?P<string>{QUOTED})|{pattern}", lambda found: found["string"] or replacement(found))


def end_last_line(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"


def in_turn(*rules: Rule) -> Rule:
    def apply(text: str) -> str:
        for rule in rules:
            text = rule(text)
        return text

    return apply
