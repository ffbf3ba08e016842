"""Finding forms in a log of any size, in constant memory."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gdbproof.causes.patterns import Form, fold

CONTEXT = 400
"""How much of a line is read, and shown, on each side of a message."""
_OVERLAP = 16 * CONTEXT

_TERMINAL_CODE = re.compile(rb"\x1b(?:\[[0-?]{0,64}[@-~]|\][^\a\x1b\n]{0,400}(?:\a|\x1b\\)|\(B)")

# What stands before a message that is only spoken of, and was not printed by its tool.
_MENTION = re.compile(
    r"""
      (?:^|\s) \d+ \s \| \s                                 # source under a compiler's diagnostic
    | (?:^|\s) \d+ (?:\t|\s\s) [^"]* [=(,] \s? " [^"]* $    # a string in source that GDB lists
    | \s -D \w+ =                                           # a compiler's command line
    | (?:^|[\s;(@]) (?:echo|printf|[ef]?grep|rg|sed|as_fn_error) \s+ [-"'$\\]
    | \b (?:_|\w*printf|f?puts|print|warning|error|fatal_error|AC_MSG_\w+|gdb_test\w*) \s? \( [\w\s,]* ["'\[]
    | << \s* " [^"]* $
    | (?:^|\s) (?:/\*|//) \s                                # a comment
    | (?:^|\s) (?:PASS|XFAIL|KFAIL): \s                     # the name of a test that went as expected
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Sighting:
    line: str
    line_number: int


@dataclass(frozen=True)
class _Block:
    text: bytes
    first_line_number: int
    start: int
    """What lies before this offset has been searched already, and is here as context."""


def scan(chunks: Iterable[bytes], wanted: Mapping[str, Sequence[str]]) -> dict[str, Sighting]:
    """For each name in `wanted`, the first line that has one of its forms.

    A search for each form would be too slow. So each block is split into words once, and only a form whose
    words are all there is searched for.
    """
    forms = {name: [Form(text) for text in texts] for name, texts in wanted.items()}
    vocabulary = frozenset(word for each in forms.values() for form in each for word in form.words)
    found: dict[str, Sighting] = {}
    for block in _blocks(chunks):
        folded = fold(block.text)
        words = vocabulary.intersection(folded.split())
        for name in [name for name in forms if name not in found]:
            possible = (form for form in forms[name] if form.words <= words)
            if spans := [span for form in possible if (span := _first_span(form, block, folded))]:
                found[name] = _sighting(block, *min(spans))
    return found


def _blocks(chunks: Iterable[bytes]) -> Iterator[_Block]:
    """The chunks without terminal codes. A line that a chunk cuts is carried over to the next."""
    carried, line_number = b"", 1
    for chunk in chunks:
        text = _TERMINAL_CODE.sub(b"", carried + chunk)
        yield _Block(text, line_number, CONTEXT if len(carried) == _OVERLAP else 0)
        line_number += text.count(b"\n")
        carried = text[-_OVERLAP:].rpartition(b"\n")[2]


def _first_span(form: Form, block: _Block, folded: bytes) -> tuple[int, int] | None:
    for match in form.pattern.finditer(folded, block.start):
        before = _line_before(block.text, match.start())
        if not _MENTION.search(before.decode(errors="replace")):
            return match.span()
    return None


def _line_before(text: bytes, offset: int) -> bytes:
    return text[max(0, offset - CONTEXT) : offset].rpartition(b"\n")[2].rpartition(b"\r")[2]


def _sighting(block: _Block, start: int, end: int) -> Sighting:
    line = _line_before(block.text, start) + block.text[start : end + CONTEXT].splitlines()[0]
    printable = "".join(each if each.isprintable() else " " for each in line.decode(errors="replace"))
    return Sighting(printable.strip(), block.first_line_number + block.text.count(b"\n", 0, start))
