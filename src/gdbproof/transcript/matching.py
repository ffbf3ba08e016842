"""Comparing a transcript with a golden, and making a golden from a transcript."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from gdbproof.transcript import diff, wildcards
from gdbproof.transcript.commands import first_word
from gdbproof.transcript.fields import Kind, read
from gdbproof.transcript.folders import LINE_RULES
from gdbproof.transcript.lines import Line, agree, read_lines
from gdbproof.transcript.normalisers import NORMALISERS
from gdbproof.transcript.scripts import Recording
from gdbproof.transcript.shapes import FRAME

_SUMMARY_WIDTH = 60
SCRIPT_ERROR = "Error in sourced command file:"
_SIGN_OF_A_RUN = re.compile(
    rf"{FRAME}|\[(?:Inferior \d|Switching to )|Program (?:received|terminated|stopped)|Thread [\d.]++ "
)


@dataclass(frozen=True)
class Comparison:
    matches: bool
    summary: str
    diff: str = ""
    command: str | None = None  # the one whose output differs first
    golden_is_usable: bool = True


def compare(golden: str, transcript: str) -> Comparison:
    return _compare(read_lines(golden), read_lines(transcript))


def compare_recording(golden: str, recording: Recording) -> Comparison:
    """As `compare`, for a session in which the program's own lines are known."""
    return _compare(*_read_both(golden, recording))


def golden_from(transcript: str, previous: str = "") -> str:
    """The session without what is incidental. Wildcards of the previous golden stay where they fit."""
    return _golden(read_lines(previous), read_lines(transcript))


def golden_from_recording(recording: Recording, previous: str) -> str:
    return _golden(*_read_both(previous, recording))


def normalisers_at_work(text: str) -> list[str]:
    """The names of the rules that change this session, for `compare --verbose`."""
    readings = [read(line.text, line.context) for line in read_lines(text)]
    names = []
    for name, rule in (NORMALISERS | LINE_RULES).items():
        before, text = text, rule(text)
        names += [name] if text != before else []
    fields = [field for reading in readings for field in reading.fields]
    ids = {kind for field in fields for kind, _ in field.ids}
    found = {
        "stopped-thread": any(reading.thread for reading in readings),
        "thread-ids": ids - {"process"},
        "process-ids": "process" in ids,
        "addresses": any(field.kind is Kind.ADDRESS for field in fields),
    }
    return names + [name for name, present in found.items() if present]


def _read_both(golden: str, recording: Recording) -> tuple[list[Line], list[Line]]:
    actual = read_lines(recording.text, recording.program_lines, live=True)
    typed = {first_word(line.context.command) for line in actual if line.context.command}
    return read_lines(golden, recording.program_lines, known=typed), actual


def _compare(expected: list[Line], actual: list[Line]) -> Comparison:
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


def _golden(old: list[Line], new: list[Line]) -> str:
    texts = [line.stable_text for line in new]
    g = t = 0
    for lost, added in [*diff.hunks(old, new), (range(len(old), 0), range(len(new), 0))]:
        # Between two hunks, the lines that count pair up one for one.
        kept = (line for line in old[g : lost.start] if not line.is_optional)
        places = (at for at in range(t, added.start) if not new[at].is_optional)
        for line, at in zip(kept, places, strict=True):
            if wildcards.has_wildcard(line.text):
                texts[at] = line.text
        g, t = lost.stop, added.stop
    return "".join(f"{text}\n" for text in texts)


def _flaw(golden: Sequence[Line]) -> str | None:
    """Why this golden could not tell a good session from a bad one."""
    if all(line.is_command or line.is_optional for line in golden):
        return "the golden expects no output: it is empty, or has only commands and lines that are ignored"
    if any(wildcards.is_only_wildcards(line.text) for line in golden):
        return f"a line of the golden is nothing but {wildcards.WORD} or {wildcards.WORDS}"
    errors = [at for at, line in enumerate(golden) if line.text.endswith(SCRIPT_ERROR)]
    if errors and not any(_SIGN_OF_A_RUN.match(line.text) for line in golden):
        cause = _brief(golden[min(errors[-1] + 1, len(golden) - 1)].text)
        return f"the golden's script stops at an error before the program has run: `{cause}`"
    return None


def _describe(golden: Sequence[Line], transcript: Sequence[Line], hunk: diff.Hunk) -> str:
    lost, added = hunk
    old, new = diff.shown_texts(golden, transcript, hunk)
    if not lost:
        return f"unexpected `{_brief(new[0])}`"
    if added and agree(golden[lost.start], transcript[added.start]):
        return (
            f"an address or id in `{_brief(new[0])}` repeats an earlier one where the golden's does not, "
            "or the other way round"
        )
    if added:
        wanted, got = (_brief(text, diff.first_difference(old[0], new[0])) for text in (old[0], new[0]))
        return f"expected `{wanted}`, got `{got}`"
    if added.start == len(transcript):
        return f"the transcript is cut short: it lacks the last {_count(lost)}, from `{_brief(old[0])}`"
    return f"missing `{_brief(old[0])}`"


def _brief(text: str, column: int = 0) -> str:
    return diff.shorten(text.replace("\t", " "), column, _SUMMARY_WIDTH)


def _count(lines: Sequence[object]) -> str:
    return "1 line" if len(lines) == 1 else f"{len(lines)} lines"
