"""A short account of where two sessions part."""

from collections.abc import Iterator, Sequence

from gdbproof.transcript.lines import Line, agree
from gdbproof.transcript.shapes import PROMPT

CONTEXT = 2
MAX_HUNKS = 3
MAX_CHANGED = 6  # lines shown for each side of a hunk
MAX_WIDTH = 200
LOOKAHEAD = 40  # lines searched for the place where the sessions meet again; this keeps the work bounded

Hunk = tuple[range, range]  # of the golden's lines, and of the transcript's


def hunks(golden: Sequence[Line], transcript: Sequence[Line]) -> Iterator[Hunk]:
    """The stretches that differ, lazily."""
    g = t = 0
    while g < len(golden) or t < len(transcript):
        if g < len(golden) and t < len(transcript) and agree(golden[g], transcript[t]):
            g, t = g + 1, t + 1
        else:
            next_g, next_t = _meeting_point(golden, transcript, g, t)
            yield range(g, next_g), range(t, next_t)
            g, t = next_g, next_t


def _meeting_point(golden: Sequence[Line], transcript: Sequence[Line], g: int, t: int) -> tuple[int, int]:
    for distance in range(1, LOOKAHEAD):
        # A changed line is likelier than a lost one, so try the diagonal first.
        for skip in sorted(range(distance + 1), key=lambda skip: abs(2 * skip - distance)):
            i, j = g + skip, t + distance - skip
            if i < len(golden) and j < len(transcript) and _may_meet(golden[i], transcript[j]):
                return i, j
    return len(golden), len(transcript)


def _may_meet(expected: Line, actual: Line) -> bool:
    # The search tries each line many times, so a long one has to be the same to the letter.
    return agree(expected, actual) if len(expected.text + actual.text) < 4 * MAX_WIDTH else expected == actual


def command_of(golden: Sequence[Line], transcript: Sequence[Line], hunk: Hunk) -> str | None:
    """The command whose output differs, from whichever side shows commands."""
    changed = [side[span.start] for side, span in zip((golden, transcript), hunk, strict=True) if span]
    before = [
        side[span.start - 1] for side, span in zip((golden, transcript), hunk, strict=True) if span.start
    ]
    return next((line.command for line in changed + before if line.command is not None), None)


def render(golden: Sequence[Line], transcript: Sequence[Line], found: Sequence[Hunk]) -> str:
    rows = ["--- golden", "+++ transcript"]
    shown_up_to = 0
    for hunk in found[:MAX_HUNKS]:
        lost, added = hunk
        command = command_of(golden, transcript, hunk)
        rows.append(f"@@ {shorten(PROMPT + command)} @@" if command else "@@")
        rows += _rows(" ", golden, range(max(shown_up_to, lost.start - CONTEXT), lost.start))
        column = first_difference(golden[lost[0]], transcript[added[0]]) if lost and added else 0
        rows += _rows("-", golden, lost, column) + _rows("+", transcript, added, column)
        shown_up_to = lost.stop
    if len(found) > MAX_HUNKS:
        rows.append("... and more differences")
    return "\n".join(rows)


def first_difference(expected: Line, actual: Line) -> int:
    pairs = zip(expected.stable_text, actual.stable_text, strict=False)
    shorter = min(len(expected.stable_text), len(actual.stable_text))
    return next((column for column, (one, other) in enumerate(pairs) if one != other), shorter)


def _rows(sign: str, lines: Sequence[Line], span: range, column: int = 0) -> list[str]:
    rows = [
        sign + shorten(lines[index].stable_text, column if index == span.start else 0)
        for index in span[:MAX_CHANGED]
    ]
    if len(span) > MAX_CHANGED:
        rows.append(f"{sign}... and {len(span) - MAX_CHANGED} more")
    return rows


def shorten(text: str, column: int = 0, width: int = MAX_WIDTH) -> str:
    """The part of a line around a column, with control characters made visible."""
    start = 0 if column < width else column - width // 2
    part = "".join(
        letter if letter.isprintable() or letter == "\t" else ascii(letter)[1:-1]
        for letter in text[start : start + width]
    )
    return ("..." if start else "") + part + ("..." if len(text) > start + width else "")
