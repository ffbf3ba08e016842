"""A report as lines, for the terminal and for the plain-text summary."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gdbproof.report.characters import clipped
from gdbproof.report.summary import MOST_COLUMNS, TONES, Group, Summary, Tone, tally, tone_of
from gdbproof.results import Check, Finding

MOST_IDS = 4
MOST_DETAILS = 2
MOST_DETAIL_LINES = 30
# Later failures often follow from the first, and must not scroll it away.
MOST_LATER_DETAIL_LINES = 12


class Line(NamedTuple):
    text: str = ""
    indent: int = 0
    tone: Tone | None = None


def result_lines(summary: Summary) -> Iterator[Line]:
    """All that lies between the headline and the verdict."""
    if not summary.report.checks:
        return
    yield Line()
    for level, checks in summary.by_level.items():
        yield Line(f"{level:<12} {tally(checks)}", 2, tone_of(checks))
    for index, group in enumerate(summary.failures):
        yield Line()
        yield from _group_lines(group)
        yield from _detail_lines(group, MOST_LATER_DETAIL_LINES if index else MOST_DETAIL_LINES)
        yield from finding_lines(group.findings)
    for group in summary.remarks:
        yield Line()
        yield from _group_lines(group)
        yield from _detail_lines(group, MOST_DETAIL_LINES)
    if summary.omissions or summary.retried:
        yield Line()
    for group in summary.omissions:
        yield from _group_lines(group)
    for check in summary.retried:
        yield Line(f"retried: {check.id} {check.status} on attempt {check.attempts}", tone="unsure")
    if summary.not_shown:
        yield Line()
        yield Line("not shown:", tone="unsure")
        yield from (Line(doubt, 2) for doubt in summary.not_shown)
    yield Line()


def verdict_line(summary: Summary) -> Line:
    report = summary.report
    notes = [f"exit code {report.exit_code}", f"GPU: {report.gpu}"]
    if profile := report.provenance.get("profile"):
        notes.append(f"{profile} profile")
    return Line(f"verdict: {summary.verdict} ({', '.join(notes)})", tone=summary.tone)


def finding_lines(findings: Sequence[Finding]) -> Iterator[Line]:
    for finding in findings:
        yield Line(f"cause: {finding.cause}: {finding.summary or finding.line}", 2)
        yield Line(f"cure: {finding.remedy}", 2)


def some_ids(ids: Sequence[str]) -> str:
    rest = len(ids) - MOST_IDS
    return ", ".join(ids[:MOST_IDS]) + (f" and {rest} more" if rest > 0 else "")


def _group_lines(group: Group) -> Iterator[Line]:
    yield Line(f"{group.status}: {some_ids([check.id for check in group.checks])}", tone=TONES[group.status])
    yield from _excerpt(group.reason, 2, MOST_DETAIL_LINES)


def _detail_lines(group: Group, most_lines: int) -> Iterator[Line]:
    by_detail: dict[str, Check] = {}
    for check in group.checks:
        if check.detail.strip() not in ("", group.reason):
            by_detail.setdefault(check.detail, check)
    for check in list(by_detail.values())[:MOST_DETAILS]:
        if len(by_detail) > 1:
            yield Line(f"in {check.id}:", 2)
        yield from _excerpt(check.detail, 4, most_lines)
    if transcript := group.checks[0].transcript:
        yield Line(f"transcript: {transcript}", 2)


def _excerpt(text: str, indent: int, most_lines: int) -> Iterator[Line]:
    lines = text.strip("\n").splitlines()
    for line in lines[:most_lines]:
        yield Line(clipped(line, MOST_COLUMNS), indent)
    if len(lines) > most_lines:
        yield Line(f"... {len(lines) - most_lines} more lines are in report.html", indent)
