"""A golden against a transcript."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from gdbproof.transcript import diff
from gdbproof.transcript.lines import WILDCARD, Line, read_lines

_SUMMARY_WIDTH = 60


@dataclass(frozen=True)
class Comparison:
    matches: bool
    summary: str
    diff: str = ""
    command: str | None = None  # the one whose output differs first
    golden_is_usable: bool = True


def compare(golden: str, transcript: str) -> Comparison:
    expected, actual = read_lines(golden), read_lines(transcript)
    if flaw := _flaw(expected):
        return Comparison(matches=False, summary=flaw, golden_is_usable=False)
    if not all(any(line.is_command for line in side) for side in (expected, actual)):
        expected, actual = ([line for line in side if not line.is_command] for side in (expected, actual))
    found = list(islice(diff.hunks(expected, actual), diff.MAX_HUNKS + 1))
    if not found:
        return Comparison(matches=True, summary=f"the transcript matches the golden ({_count(expected)})")
    command = diff.command_of(expected, actual, found[0])
    return Comparison(
        matches=False,
        summary=(f"at `{_brief(command)}`: " if command else "") + _describe(expected, actual, found[0]),
        diff=diff.render(expected, actual, found),
        command=command,
    )


def golden_from(transcript: str, previous: str = "") -> str:
    """The session without what is incidental. Wildcards of the previous golden stay where they fit."""
    old, new = read_lines(previous), read_lines(transcript)
    texts = [line.stable_text for line in new]
    g = t = 0
    for lost, added in [*diff.hunks(old, new), (range(len(old), 0), range(0))]:
        for offset, line in enumerate(old[g : lost.start]):
            if WILDCARD in line.text:
                texts[t + offset] = line.text
        g, t = lost.stop, added.stop
    return "".join(f"{text}\n" for text in texts)


def _flaw(golden: Sequence[Line]) -> str | None:
    """Why this golden could not tell a good session from a bad one."""
    if all(line.is_command for line in golden):
        return "the golden expects no output: it is empty, or has only commands and lines that are ignored"
    if any(WILDCARD in line.text and not line.text.replace(WILDCARD, "").strip() for line in golden):
        return f"a line of the golden is nothing but {WILDCARD}"
    return None


def _describe(golden: Sequence[Line], transcript: Sequence[Line], hunk: diff.Hunk) -> str:
    lost, added = hunk
    if not lost:
        return f"unexpected `{_brief(transcript[added.start].stable_text)}`"
    expected = _brief(golden[lost.start].stable_text)
    if added:
        pair = golden[lost.start], transcript[added.start]
        wanted, got = (_brief(line.stable_text, diff.first_difference(*pair)) for line in pair)
        return f"expected `{wanted}`, got `{got}`"
    if added.start == len(transcript):
        return f"the transcript is cut short: it lacks the last {_count(lost)}, from `{expected}`"
    return f"missing `{expected}`"


def _brief(text: str, column: int = 0) -> str:
    return diff.shorten(text.replace("\t", " "), column, _SUMMARY_WIDTH)


def _count(lines: Sequence[object]) -> str:
    return "1 line" if len(lines) == 1 else f"{len(lines)} lines"
