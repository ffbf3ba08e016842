"""summary.txt: a report that can be pasted into a Debian bug."""

import textwrap
from collections.abc import Iterable

from gdbproof import __version__
from gdbproof.report.characters import clipped, printable
from gdbproof.report.lines import Line, finding_lines, result_lines, verdict_line
from gdbproof.report.summary import Summary
from gdbproof.results import Report

MAIL_COLUMNS = 72
# Room for a configure line; textwrap takes quadratic time over one endless word.
LONGEST_LINE = 4000


def render_plain(report: Report) -> str:
    summary = Summary(report)
    lines = [Line(summary.headline), *result_lines(summary)]
    if error := report.error:
        lines += [Line(line) for line in f"error: {error.message}".splitlines()]
        lines += [*finding_lines(error.findings), Line(f"hint: {error.hint}", 2), Line()]
    lines += [verdict_line(summary), Line()]
    lines.append(Line(f"{summary.subject}, by gdbproof {__version__} at {report.created}"))
    lines += [Line(f"{fact.name}: {fact.text}", 2) for fact in summary.provenance]
    return as_plain_text(lines)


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
