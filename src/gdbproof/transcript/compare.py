"""Comparing a transcript with a golden, showing where they differ, and making a golden."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from gdbproof.transcript.commands import Output, first_word, output_of
from gdbproof.transcript.lines import (
    WORD,
    WORDS,
    Identities,
    SessionLine,
    agree,
    has_wildcard,
    is_only_wildcards,
    read_lines,
    shared_context,
)
from gdbproof.transcript.normalisers import LINE_RULES, NORMALISERS
from gdbproof.transcript.scripts import Recording
from gdbproof.transcript.shapes import (
    ADDRESS_MARK,
    BREAKPOINT_SET,
    FRAME,
    ID_MARK,
    PROMPT,
    SOURCE,
    VALUE,
    VARIABLE,
)

CONTEXT = 2
MAX_HUNKS = 3
MAX_CHANGED = 6  # lines shown for each side of a hunk
MAX_WIDTH = 200
LOOKAHEAD = 40  # lines searched for the point where the sessions agree again; this bounds the work

Hunk = tuple[range, range]  # of the golden's lines, and of the transcript's

_SUMMARY_WIDTH = 60
SCRIPT_ERROR = "Error in sourced command file:"
_PROGRAM_RAN = re.compile(
    rf"{FRAME}|\[(?:Inferior \d|Switching to )|Program (?:received|terminated|stopped)|Thread [\d.]++ "
)
_EXIT = re.compile(r"\[Inferior \d++ \(.*\) (?:exited|killed|detached)")
_GDBS_LINE = re.compile(
    rf"{re.escape(PROMPT)}|{_PROGRAM_RAN.pattern}|{VALUE}|{VARIABLE}|{SOURCE}|{BREAKPOINT_SET}|warning: "
    r'|Function ".+" not defined|Breakpoint \d++ \(.+\) pending|Backtrace stopped: '
)
_PROSE = re.compile(r"[^\W\d]\S*+ \S")


@dataclass(frozen=True)
class MatchResult:
    matches: bool
    summary: str
    diff: str = ""
    command: str | None = None  # the one whose output differs first
    golden_is_usable: bool = True
    lost: tuple[str, ...] = ()
    """The golden's lines at the first difference."""
    added: tuple[str, ...] = ()
    """The transcript's lines there."""


def compare(golden: str, transcript: str) -> MatchResult:
    return _compare(read_lines(golden), read_lines(transcript))


def compare_recording(golden: str, recording: Recording) -> MatchResult:
    """As `compare`, for a session in which the program's own lines are known."""
    return _compare(*_read_both(golden, recording))


def golden_from_recording(recording: Recording, previous: str) -> str:
    """The session without what is incidental. Wildcards of the previous golden stay where they fit."""
    return _golden(*_read_both(previous, recording))


def is_session(text: str) -> bool:
    """Whether the text is a session and nothing else. Notes that mention or quote one are not."""
    if not (lines := read_lines(text)):
        return True
    last = lines[-1]
    if not (_GDBS_LINE.match(lines[0].text) or (not last.context.command and _EXIT.match(last.text))):
        return False
    if ADDRESS_MARK in text or ID_MARK in text:  # Only a golden has these.
        return True
    since_prompt = list(takewhile(lambda line: not line.is_command, reversed(lines)))[1:]
    if not since_prompt or _GDBS_LINE.match(last.text) or not _PROSE.match(last.text):
        return True
    # Words at the end are the program's only while it runs.
    ended = any(_EXIT.match(line.text) for line in since_prompt)
    return not ended and output_of(last.context.command) in (Output.STOPS, Output.TEXT, Output.UNKNOWN)


def normalisers_at_work(text: str) -> list[str]:
    """The names of the rules that change this session, for `compare --verbose`."""
    names = []
    for name, rule in (NORMALISERS | LINE_RULES).items():
        before, text = text, rule(text)
        names += [name] if text != before else []
    return names


def _read_both(golden: str, recording: Recording) -> tuple[list[SessionLine], list[SessionLine]]:
    actual = read_lines(recording.text, recording.program_lines, live=True)
    typed = {first_word(line.context.command) for line in actual if line.context.command}
    return read_lines(golden, recording.program_lines, known=typed), actual


def _compare(expected: list[SessionLine], actual: list[SessionLine]) -> MatchResult:
    if flaw := _flaw(expected):
        return MatchResult(matches=False, summary=flaw, golden_is_usable=False)
    if not all(any(line.is_command for line in side) for side in (expected, actual)):
        expected, actual = ([line for line in side if not line.is_command] for side in (expected, actual))
    found = list(islice(hunks(expected, actual), MAX_HUNKS + 1))
    if not found:
        return MatchResult(matches=True, summary=f"the transcript matches the golden ({_count(expected)})")
    command = command_of(expected, actual, found[0])
    lost, added = shown_texts(expected, actual, found[0])
    return MatchResult(
        matches=False,
        summary=(f"at `{_brief(command)}`: " if command else "") + _describe(expected, actual, found[0]),
        diff=render(expected, actual, found),
        command=command,
        lost=tuple(lost),
        added=tuple(added),
    )


def _golden(old: list[SessionLine], new: list[SessionLine]) -> str:
    texts = [line.stable_text for line in new]
    g = t = 0
    for lost, added in [*hunks(old, new), (range(len(old), 0), range(len(new), 0))]:
        # Between two hunks, the lines that count pair up one for one.
        kept = (line for line in old[g : lost.start] if not line.is_optional)
        indexes = (at for at in range(t, added.start) if not new[at].is_optional)
        for line, at in zip(kept, indexes, strict=True):
            if has_wildcard(line.text):
                texts[at] = line.text
        g, t = lost.stop, added.stop
    return "".join(f"{text}\n" for text in texts)


def _flaw(golden: Sequence[SessionLine]) -> str | None:
    """Why this golden could not tell a good session from a bad one."""
    if all(line.is_command or line.is_optional for line in golden):
        return "the golden expects no output: it is empty, or has only commands and lines that are ignored"
    if any(is_only_wildcards(line.text) for line in golden):
        return f"a line of the golden is nothing but {WORD} or {WORDS}"
    errors = [at for at, line in enumerate(golden) if line.text.endswith(SCRIPT_ERROR)]
    if errors and not any(_PROGRAM_RAN.match(line.text) for line in golden):
        cause = _brief(golden[min(errors[-1] + 1, len(golden) - 1)].text)
        return f"the golden's script stops at an error before the program has run: `{cause}`"
    return None


def _describe(golden: Sequence[SessionLine], transcript: Sequence[SessionLine], hunk: Hunk) -> str:
    lost, added = hunk
    old, new = shown_texts(golden, transcript, hunk)
    if not lost:
        return f"unexpected `{_brief(new[0])}`"
    if added and agree(golden[lost.start], transcript[added.start]):
        return (
            f"an address or id in `{_brief(new[0])}` repeats an earlier one where the golden's does not, "
            "or the other way round"
        )
    if added:
        wanted, got = (_brief(text, first_difference(old[0], new[0])) for text in (old[0], new[0]))
        return f"expected `{wanted}`, got `{got}`"
    if added.start == len(transcript):
        return f"the transcript is cut short: it lacks the last {_count(lost)}, from `{_brief(old[0])}`"
    return f"missing `{_brief(old[0])}`"


def _brief(text: str, column: int = 0) -> str:
    return shorten(text.replace("\t", " "), column, _SUMMARY_WIDTH)


def _count(lines: Sequence[object]) -> str:
    return "1 line" if len(lines) == 1 else f"{len(lines)} lines"


def hunks(golden: Sequence[SessionLine], transcript: Sequence[SessionLine]) -> Iterator[Hunk]:
    """The hunks of the diff, lazily."""
    identities = Identities()
    g = t = 0
    while g < len(golden) or t < len(transcript):
        optional = [at < len(side) and side[at].is_optional for side, at in ((golden, g), (transcript, t))]
        if any(optional) and not (all(optional) and _replies_to_thread(golden[g], transcript[t])):
            g, t = g + optional[0], t + optional[1]
        elif g < len(golden) and t < len(transcript) and agree(golden[g], transcript[t], identities):
            g, t = g + 1, t + 1
        else:
            next_g, next_t = _meeting_point(golden, transcript, g, t)
            yield range(g, next_g), range(t, next_t)
            g, t = next_g, next_t


def _replies_to_thread(expected: SessionLine, actual: SessionLine) -> bool:
    return shared_context(expected, actual).command is not None


def _meeting_point(
    golden: Sequence[SessionLine], transcript: Sequence[SessionLine], g: int, t: int
) -> tuple[int, int]:
    for distance in range(1, LOOKAHEAD):
        # A changed line is likelier than a lost one, so try the diagonal first.
        for skip in sorted(range(distance + 1), key=lambda skip: abs(2 * skip - distance)):
            i, j = g + skip, t + distance - skip
            if i < len(golden) and j < len(transcript) and _may_meet(golden[i], transcript[j]):
                return i, j
    return len(golden), len(transcript)


def _may_meet(expected: SessionLine, actual: SessionLine) -> bool:
    # The search tries each line many times, so a long one has to be the same to the letter.
    return agree(expected, actual) if len(expected.text + actual.text) < 4 * MAX_WIDTH else expected == actual


def command_of(golden: Sequence[SessionLine], transcript: Sequence[SessionLine], hunk: Hunk) -> str | None:
    """The command whose output differs, from whichever side shows commands."""
    changed = [side[span.start] for side, span in zip((golden, transcript), hunk, strict=True) if span]
    before = [
        side[span.start - 1] for side, span in zip((golden, transcript), hunk, strict=True) if span.start
    ]
    return next((line.context.command for line in changed + before if line.context.command), None)


def render(golden: Sequence[SessionLine], transcript: Sequence[SessionLine], found: Sequence[Hunk]) -> str:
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
    golden: Sequence[SessionLine], transcript: Sequence[SessionLine], hunk: Hunk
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
