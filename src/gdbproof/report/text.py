"""A report as text: the summary that ends a run on the terminal, and summary.txt for a bug report."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from gdbproof import __version__
from gdbproof.provenance import Provenance
from gdbproof.report.characters import clipped, printable
from gdbproof.report.summary import MOST_COLUMNS, TONES, Group, Summary, Tone, reason_of, tally, tone_of
from gdbproof.results import Check, Finding, Report

MAIL_COLUMNS = 72
# Room for a configure line; textwrap takes quadratic time over one endless word.
LONGEST_LINE = 4000
MOST_IDS = 4
MOST_DETAILS = 2
MOST_DETAIL_LINES = 30
# Later failures often follow from the first, and must not scroll it away.
MOST_LATER_DETAIL_LINES = 12
_COLOURS = {"good": "green", "bad": "red", "unsure": "yellow"}


class Line(NamedTuple):
    text: str = ""
    indent: int = 0
    tone: Tone | None = None


def print_report(report: Report, out: Path) -> None:
    summary = Summary(report)
    print_lines(
        [
            Line(summary.headline, tone=summary.tone),
            *_result_lines(summary),
            _verdict_line(summary),
            *(Line(f"built: {out / artifact}") for artifact in report.artifacts),
            Line(f"reports: {out / 'report.html'}, with report.json, junit.xml and summary.txt"),
        ]
    )


def render_plain(report: Report) -> str:
    summary = Summary(report)
    lines = [Line(summary.headline), *_result_lines(summary)]
    if error := report.error:
        lines += [Line(line) for line in f"error: {error.message}".splitlines()]
        lines += [*_finding_lines(error.further_findings), Line(f"hint: {error.hint}", 2), Line()]
    lines += [_verdict_line(summary), Line()]
    lines.append(Line(f"{summary.subject}, by gdbproof {__version__} at {report.created}"))
    lines += [Line(f"{fact.name}: {fact.text}", 2) for fact in summary.facts]
    return as_plain_text(lines)


def print_lines(lines: Iterable[Line]) -> None:
    for line in lines:
        text = (" " * line.indent + printable(line.text)).rstrip()
        click.echo(click.style(text, fg=_COLOURS[line.tone]) if line.tone else text)


def as_plain_text(lines: Iterable[Line]) -> str:
    return "".join(f"{_wrapped(line)}\n" for line in lines)


def _wrapped(line: Line) -> str:
    margin = " " * line.indent
    return textwrap.fill(
        printable(clipped(line.text, LONGEST_LINE)),
        MAIL_COLUMNS,
        initial_indent=margin,
        subsequent_indent=f"{margin}  ",
        break_on_hyphens=False,
    )


def _result_lines(summary: Summary) -> Iterator[Line]:
    """All that lies between the headline and the verdict."""
    if not summary.report.checks:
        yield from _patch_lines(summary)
        return
    yield Line()
    for level, checks in summary.by_level.items():
        yield Line(f"{level:<12} {tally(checks)}", 2, tone_of(checks))
    for index, group in enumerate(summary.failures):
        yield Line()
        yield from _group_lines(group)
        yield from _detail_lines(group, MOST_LATER_DETAIL_LINES if index else MOST_DETAIL_LINES)
        yield from _finding_lines(group.findings)
    if summary.next_step:
        yield Line(f"next: {summary.next_step}")
    for group in summary.remarks:
        yield Line()
        yield from _group_lines(group)
        yield from _detail_lines(group, MOST_DETAIL_LINES)
    if summary.omissions or summary.retried:
        yield Line()
    for group in summary.omissions:
        yield from _group_lines(group)
        yield from _finding_lines(group.findings)
    for check in summary.retried:
        yield Line(f"retried: {check.id} {check.status} on attempt {check.attempts}", tone="unsure")
    if notes := _testbed_notes(summary.report.provenance):
        yield from (Line(), *map(Line, notes))
    if patches := _patch_lines(summary):
        yield from (Line(), *patches)
    if summary.cards:
        yield from (Line(), Line("this GDB and its amd-dbgapi know:"))
        yield from (Line("  ".join(summary.cards[at : at + 3]), 2) for at in range(0, len(summary.cards), 3))
    if summary.not_shown:
        yield Line()
        yield Line("not shown:", tone="unsure")
        yield from (Line(doubt, 2) for doubt in summary.not_shown)
    yield Line()


def _testbed_notes(about: Provenance) -> list[str]:
    dates = {
        "the build's image": about.image.date if about.image else None,
        "the testbed": about.testbed.image_date if about.testbed else None,
    }
    notes = [f"{image} has the packages of {date}" for image, date in dates.items() if date]
    if about.testbed and (flags := about.testbed.hipcc_flags):
        notes.append(f"hipcc was given {' '.join(flags)}, as clang 17 miscompiles GPU code at -O0 without it")
    return notes


def _verdict_line(summary: Summary) -> Line:
    report = summary.report
    notes = [f"exit code {report.exit_code}", f"GPU: {summary.gpu_kind}"]
    if profile := report.provenance.profile:
        notes.append(f"{profile} profile")
    return Line(f"verdict: {summary.verdict} ({', '.join(notes)})", tone=summary.tone)


def _finding_lines(findings: Sequence[Finding]) -> Iterator[Line]:
    for finding in findings:
        yield Line(f"cause: {finding.cause}: {finding.summary or finding.line}", 2)
        yield Line(f"cure: {finding.remedy}", 2)


def some_ids(ids: Sequence[str]) -> str:
    rest = len(ids) - MOST_IDS
    return ", ".join(ids[:MOST_IDS]) + (f" and {rest} more" if rest > 0 else "")


def _patch_lines(summary: Summary) -> list[Line]:
    patches = summary.patches
    return [Line("patches:"), *(Line(patch, 2) for patch in patches)] if patches else []


def _group_lines(group: Group) -> Iterator[Line]:
    yield Line(f"{group.status}: {some_ids([check.id for check in group.checks])}", tone=TONES[group.status])
    yield from _excerpt(group.reason, 2, MOST_DETAIL_LINES)


def _detail_lines(group: Group, most_lines: int) -> Iterator[Line]:
    by_detail: dict[str, Check] = {}
    for check in group.checks:
        if check.detail.strip() not in ("", group.reason):
            by_detail.setdefault(check.detail, check)
    examples = list(by_detail.values())
    # The shortest example is enough of a failure whose cause is known.
    if group.findings:
        examples = sorted(examples, key=lambda check: len(check.detail))[:1]
    for check in examples[:MOST_DETAILS]:
        if len(by_detail) > 1:
            own_reason = "" if reason_of(check) == group.reason else clipped(check.reason, MOST_COLUMNS)
            yield Line(f"in {check.id}: {own_reason}", 2)
        yield from _excerpt(check.detail, 4, most_lines)
    if transcript := (examples or group.checks)[0].transcript:
        yield Line(f"transcript: {transcript}", 2)
    if reproducer := (examples or group.checks)[0].reproducer:
        yield Line(f"reproducer: {reproducer}", 2)


def _excerpt(text: str, indent: int, most_lines: int) -> list[Line]:
    """A long text loses its middle: a diff goes wrong at its start, and a session at its end."""
    lines = text.strip("\n").splitlines()
    if (left_out := len(lines) - most_lines) > 0:
        lines[most_lines // 2 : -most_lines // 2] = [f"... {left_out} more lines are in report.html"]
    return [Line(clipped(line, MOST_COLUMNS), indent) for line in lines]
