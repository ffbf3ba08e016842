"""The lines on which the user typed."""

import re

from gdbproof.transcript.rules import drop, in_turn, replace
from gdbproof.transcript.shapes import PROMPT, SOURCE, VALUE, VARIABLE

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
    "tb": "tbreak",
    "where": "bt",
}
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


prompts = in_turn(
    replace(r"^(?:\((?:roc)?gdb\)(?:[ \t]++|$))+", PROMPT),
    # Input from a pipe is not echoed, so output follows the prompt; so does that of a background command.
    replace(rf"^{_COMMAND}(?=[^-a-z!|#+\n]|{VARIABLE}|warning: )", ""),
    replace(rf"^{_COMMAND}$", PROMPT.strip()),
    # Output with no line end pushes the prompt to the right. Join it to the output that follows.
    replace(
        rf'^(?!{SOURCE}|{VALUE}|{_COMMAND})(?>([^"\n]*?[^\s"])({_COMMAND}[a-z].*\n))'
        rf"(?=(?!{_COMMAND}).)",
        r"\2\1",
    ),
    replace(rf"^{_COMMAND}([a-z]++)(?=[ /\n])", _spell_out),
    drop(r"\(gdb\)\nquit"),  # Ctrl-D
    _repeat_steps,
    drop(
        rf"{_COMMAND}(?:\+?quit|exit)",
        rf"{_COMMAND}set (?:pagination|confirm|width|height|style|debuginfod|trace-commands) .+",
    ),
)

_FORMATTED = re.compile(r"\w++ ?/\d*+[a-z]*[xz]|info (?:all-)?reg|printf |echo |python |shell ")
_RESUMING = re.compile(rf"{_STEPS}|(?:run|start|starti|advance|call|signal|jump)\b")
_HEX_RADIX = re.compile(r"set (?:output-)?radix (?:16|0x10)\b")


def asks_for_hex(command: str) -> bool:
    """Whether numbers in hex that follow are values, and not GDB's way to show a pointer."""
    return bool(_FORMATTED.match(command))


def sets_hex_radix(command: str) -> bool:
    return bool(_HEX_RADIX.match(command))


def runs_the_program(command: str) -> bool:
    return bool(_RESUMING.match(command))
