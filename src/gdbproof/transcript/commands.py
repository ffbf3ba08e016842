"""The commands of a session: finding them, and classifying their output."""

import re
from collections.abc import Collection
from enum import Enum, auto
from functools import lru_cache

from gdbproof.transcript.shapes import PROMPT, SOURCE, VALUE, VARIABLE, drop, in_turn, replace

_ALIASES = {
    "b": "break",
    "backtrace": "bt",
    "br": "break",
    "c": "continue",
    "cont": "continue",
    "f": "frame",
    "fin": "finish",
    "i": "info",
    "l": "list",
    "n": "next",
    "ni": "nexti",
    "p": "print",
    "q": "quit",
    "r": "run",
    "s": "step",
    "si": "stepi",
    "t": "thread",
    "tb": "tbreak",
    "where": "bt",
}
_GDB_COMMANDS = """
    add-auto-load-safe-path add-inferior add-symbol-file advance alias apropos attach awatch backtrace break
    bt call catch cd checkpoint clear clone-inferior commands compile complete condition continue core-file
    define delete detach directory disable disassemble disconnect display document down dprintf dump echo
    enable eval exec-file exit explore faas file find finish focus frame gcore generate-core-file guile handle
    hbreak help if ignore inferior info init-if-undefined interpreter-exec interrupt jump kill lane layout
    list load macro maintenance make monitor nexti nosharedlibrary output pipe print printf ptype pwd python
    quit rbreak record restart restore return reverse-continue reverse-finish reverse-nexti reverse-stepi run
    rwatch save search select-frame set sharedlibrary shell show signal skip source starti stepi symbol-file
    taas target tbreak tcatch tfaas thbreak thread tui undisplay unset until up watch whatis while with x
""".split()  # noqa: SIM905
_STEPS = r"(?:nexti?|stepi?|continue|finish|until)\b"
_COMMAND = re.escape(PROMPT)


def _spell_out(found: re.Match[str]) -> str:
    return PROMPT + _ALIASES.get(found[1], found[1])


def _repeat_steps(text: str) -> str:
    """Return at an empty prompt repeats the last step; any other empty prompt says nothing."""
    step = ""

    def fill(found: re.Match[str]) -> str:
        nonlocal step
        if not found["command"]:
            return step if found["output"] else ""
        step = found[0] if re.match(_STEPS, found["command"]) else ""
        return found[0]

    return replace(r"^\(gdb\)(?: (?P<command>.+))?\n(?=(?P<output>(?!\(gdb\)).)?)", fill)(text)


# Puts each command on a line of its own, after `(gdb) ` and under its full name.
find_commands = in_turn(
    replace(r"^(?:\((?:roc)?gdb\)(?:[ \t]++|$))+", PROMPT),
    # Input from a pipe is not echoed, so output follows the prompt; so does that of a background command.
    replace(rf"^{_COMMAND}(?=[^-a-z!|#+\n]|#\d++  |{VARIABLE}|warning: )", ""),
    replace(rf"^{_COMMAND}$", PROMPT.strip()),
    # Output with no line end pushes the prompt to the right. Join it to the output that follows.
    replace(
        rf'^(?!{SOURCE}|{VALUE}|{_COMMAND})(?>([^"\n]*?[^\s"])((?:{_COMMAND}[a-z].*\n)+))'
        rf"(?=(?!{_COMMAND}).)",
        r"\2\1",
    ),
    replace(rf"^{_COMMAND}([a-z]++)(?=[ /\n])", _spell_out),
    drop(r"\(gdb\)\nquit"),  # Ctrl-D
    _repeat_steps,
)
# What is typed after a command such as `commands` or `python`, up to its `end`.
TYPED_BLOCK = r"(?:Type .*\nEnd with a line .*\n)?(?P<block>(?>(?: *+>.*\n)+)(?<=end\n))"
prompts = in_turn(
    find_commands,
    replace(rf"^({_COMMAND}.+\n){TYPED_BLOCK}", r"\1"),
    drop(
        rf"{_COMMAND}(?:\+?quit|exit)",
        rf"{_COMMAND}set (?:pagination|confirm|width|height|style|debuginfod|trace-commands) .+",
    ),
)


def first_word(command: str) -> str:
    return re.split(r"[\s/]", command, maxsplit=1)[0]


def is_known(command: str, other_words: Collection[str] = ()) -> bool:
    """Whether text after a prompt starts with a command, perhaps abbreviated. If not, it may be output."""
    word = first_word(command)
    is_gdbs = word.startswith(tuple("-!|#")) or any(name.startswith(word) for name in _GDB_COMMANDS)
    return is_gdbs or word in other_words


class Output(Enum):
    """What a command prints."""

    STOPS = auto()
    """The program's own output, and GDB's reports of where it stopped."""
    VALUES = auto()
    """Values in their natural format, in which only pointers are in hex."""
    NUMBERS = auto()
    """Registers, memory, instructions, or values in a format that the user chose."""
    ADDRESSES = auto()
    """Every number in hex is an address."""
    TEXT = auto()
    """Text of the user's own."""
    UNKNOWN = auto()


_WRAPPERS = re.compile(
    r"(?>(?:(?:thread|frame|lane) apply(?: (?:all|level|[-$\d]\S*+))+ |with (?>.*? -- )|t?[tf]aas )*)"
)
_OUTPUTS = {
    Output.TEXT: r"(?:echo|printf|py|python|shell)\b|!",
    Output.STOPS: rf"{_STEPS}|(?:run|starti?|advance|call|signal|jump|detach|u)\b|print .*\w\(",
    Output.ADDRESSES: (
        r"find\b|info (?:address|files|line|program|symbol|target|vtbl)\b|(?:print|output|x) ?/\d*+[bhwg]?a"
        r"|(?:print|output) ?/[xz] (?:&[\w.>\[\]-]++|\$(?:pc|sp|fp|[re](?:ip|sp|bp)))$"
    ),
    Output.NUMBERS: r"(?:x|disas\w*+)\b|[a-z]++ ?/\d*+[a-z]*[xz]|info (?:all-)?r(?:eg\w*+)?\b",
    Output.VALUES: r"(?:print|output|bt|frame|up|down)\b|info (?:lo|ar)",
}


@lru_cache(maxsize=256)
def output_of(command: str | None) -> Output:
    if command is None:
        return Output.UNKNOWN
    inner = _WRAPPERS.sub("", command, count=1)
    word = first_word(inner)
    inner = _ALIASES.get(word, word) + inner.removeprefix(word)
    return next((output for output, start in _OUTPUTS.items() if re.match(start, inner)), Output.UNKNOWN)


def radix_set_by(command: str) -> int | None:
    found = re.match(r"set (?:output-)?radix(?: (\S++))?$", command)
    return None if not found else 16 if found[1] in ("16", "0x10") else 10
