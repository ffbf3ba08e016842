"""Finding and showing the places where two sessions differ."""

from collections.abc import Iterator, Sequence

from gdbproof.transcript.lines import Identities, Line, agree, shared_context
from gdbproof.transcript.shapes import PROMPT

CONTEXT = 2
MAX_HUNKS = 3
MAX_CHANGED = 6  # lines shown for each side of a hunk
MAX_WIDTH = 200
LOOKAHEAD = 40  # lines searched for the place where the sessions meet again; this keeps the work bounded

Hunk = tuple[range, range]  # of the golden's lines, and of the transcript's


def hunks(golden: Sequence[Line], transcript: Sequence[Line]) -> Iterator[Hunk]:
    """The stretches that differ, lazily."""
    identities = Identities()
    g = t = 0
    while g < len(golden) or t < len(transcript):
        optional = [at < len(side) and side[at].is_optional for side, at in ((golden, g), (transcript, t))]
        if any(optional) and not (all(optional) and _answers_thread(golden[g], transcript[t])):
            g, t = g + optional[0], t + optional[1]
        elif g < len(golden) and t < len(transcript) and agree(golden[g], transcript[t], identities):
            g, t = g + 1, t + 1
        else:
            next_g, next_t = _meeting_point(golden, transcript, g, t)
            yield range(g, next_g), range(t, next_t)
            g, t = next_g, next_t


def _answers_thread(expected: Line, actual: Line) -> bool:
    return shared_context(expected, actual).command is not None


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
    return next((line.context.command for line in changed + before if line.context.command), None)


def render(golden: Sequence[Line], transcript: Sequence[Line], found: Sequence[Hunk]) -> str:
    rows = ["--- golden", "+++ transcript"]
    shown_up_to = 0
    for hunk in found[:MAX_HUNKS]:
        lost, added = hunk
        command = command_of(golden, transcript, hunk)
        rows.append(f"@@ {shorten(PROMPT + command)} @@" if command else "@@")
        before = golden[max(shown_up_to, lost.start - CONTEXT) : lost.start]
        rows += (" " + shorten(line.stable_text) for line in before)
        old, new = shown_texts(golden, transcript, hunk)
        column = first_difference(old[0], new[0]) if old and new else 0
        rows += _rows("-", old, len(lost), column) + _rows("+", new, len(added), column)
        shown_up_to = lost.stop
    if len(found) > MAX_HUNKS:
        rows.append("... and more differences")
    return "\n".join(rows)


def shown_texts(
    golden: Sequence[Line], transcript: Sequence[Line], hunk: Hunk
) -> tuple[list[str], list[str]]:
    """The first lines of each side of a hunk, with marks for addresses and ids unless those are the point."""
    old, new = (
        [side[at] for at in span[:MAX_CHANGED]] for side, span in zip((golden, transcript), hunk, strict=True)
    )
    if not (old and new):
        return [line.stable_text for line in old], [line.stable_text for line in new]
    context = shared_context(old[0], new[0])
    old[0], new[0] = old[0]._replace(context=context), new[0]._replace(context=context)
    if old[0].stable_text == new[0].stable_text:
        return [line.text for line in old], [line.text for line in new]
    return [line.stable_text for line in old], [line.stable_text for line in new]


def first_difference(expected: str, actual: str) -> int:
    differing = (at for at, (one, other) in enumerate(zip(expected, actual, strict=False)) if one != other)
    return next(differing, min(len(expected), len(actual)))


def _rows(sign: str, texts: Sequence[str], count: int, column: int) -> list[str]:
    rows = [sign + shorten(text, 0 if index else column) for index, text in enumerate(texts)]
    return rows + ([f"{sign}... and {count - len(texts)} more"] if count > len(texts) else [])


def shorten(text: str, column: int = 0, width: int = MAX_WIDTH) -> str:
    """The part of a line around a column, with control characters made visible."""
    start = 0 if column < width else column - width // 2
    part = "".join(
        letter if letter.isprintable() or letter == "\t" else ascii(letter)[1:-1]
        for letter in text[start : start + width]
    )
    return ("..." if start else "") + part + ("..." if len(text) > start + width else "")
