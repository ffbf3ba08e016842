"""When two normalised lines say the same. These rules need both sides, so they are not normalisers."""

import re
from typing import NamedTuple

from gdbproof.transcript import commands
from gdbproof.transcript.addresses import probable_addresses
from gdbproof.transcript.normalisers import normalise
from gdbproof.transcript.shapes import ID_MARK, PROMPT, VARIABLE

WILDCARD = "{{*}}"

_GAPS = re.compile(r"^[ \t]*+|[ \t]++")
_VARIABLE = re.compile(VARIABLE)
_LINE_NUMBER = re.compile(r"(?:warning: )?\d++[ \t]|#\d++ ")
# What only some GDBs or machines print. It counts where both sides have it.
_DETAILS = {
    "lanes": re.compile(r"(?<=\d,) with lanes? (?:\d++|\[[\d ,-]++\]),"),
    "location": re.compile(r"^(?:Temporary b|B)reakpoint \d++(\.\d++),"),
    "lane": re.compile(rf"AMDGPU (Lane {ID_MARK}/[\d?]++) "),
    "work-item": re.compile(r"^\[(?>.*?AMDGPU ).*\)(\[[\d?,]++\])"),
    "wave": re.compile(r"^\[(?>.*?AMDGPU ).*\)(/[\d?]++)"),
}


class Line(NamedTuple):
    text: str
    command: str | None  # the last one typed, if the session shows any
    hex_radix: bool

    @property
    def is_command(self) -> bool:
        return self.text.startswith(PROMPT)

    @property
    def hex_is_value(self) -> bool:
        """Whether the session shows that something which looks like an address here is none."""
        if self.command is None:
            return False
        printed_by_program = commands.runs_the_program(self.command) and _VARIABLE.match(self.text)
        return bool(self.hex_radix or commands.asks_for_hex(self.command) or printed_by_program)

    @property
    def stable_text(self) -> str:
        """What stays the same from run to run."""
        return self.text if "0x" not in self.text or self.hex_is_value else probable_addresses(self.text)


def read_lines(session: str) -> list[Line]:
    lines = []
    command = None
    hex_radix = False
    for text in normalise(session).split("\n")[:-1]:
        if text.startswith(PROMPT):
            command = text.removeprefix(PROMPT)
            hex_radix = hex_radix or commands.sets_hex_radix(command)
        lines.append(Line(text, command, hex_radix))
    return lines


def agree(expected: Line, actual: Line) -> bool:
    if expected.text == actual.text:
        return True
    texts = [expected.text, actual.text]
    witnesses = [line.hex_is_value for line in (expected, actual) if line.command is not None]
    if not (witnesses and all(witnesses)):
        texts = [probable_addresses(text) for text in texts]
    left, right = _without_lone_details(*texts)
    if WILDCARD in left:
        return _fits(left, right)
    return left.split() == right.split() and _spaced_alike(left, right)


def _without_lone_details(left: str, right: str) -> tuple[str, str]:
    for name, pattern in _DETAILS.items():
        if bool(pattern.search(left)) != bool(pattern.search(right)):
            left, right = (_without(name, text) for text in (left, right))
    return left, right


def _without(detail: str, text: str) -> str:
    if not (found := _DETAILS[detail].search(text)):
        return text
    start, end = found.span(found.lastindex or 0)
    return text[:start] + (f"Wave {ID_MARK}" if detail == "lane" else "") + text[end:]


def _spaced_alike(left: str, right: str) -> bool:
    """Spaces count. A tab, or the gap after a line number, may have become any number of them."""
    gaps = list(zip(_GAPS.findall(left), _GAPS.findall(right), strict=False))
    if number := _LINE_NUMBER.match(left):
        gaps = gaps[len(number[0].split()) + 1 :]
    return all(one == other or "\t" in one + other for one, other in gaps)


def _fits(pattern: str, text: str) -> bool:
    """A wildcard stands for one or more characters of one word."""
    patterns, words = pattern.split(), text.split()
    return len(patterns) == len(words) and all(map(_word_fits, patterns, words))


def _word_fits(pattern: str, word: str) -> bool:
    if WILDCARD not in pattern:
        return pattern == word
    first, *middle, last = pattern.split(WILDCARD)
    position = len(first)
    for piece in middle:
        if (start := word.find(piece, position + 1)) < 0:
            return False
        position = start + len(piece)
    return word.startswith(first) and word.endswith(last) and position < len(word) - len(last)
