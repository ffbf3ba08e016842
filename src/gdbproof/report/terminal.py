"""The summary that ends a run."""

from collections.abc import Iterable
from pathlib import Path

import click

from gdbproof.report.characters import printable
from gdbproof.report.lines import Line, result_lines, verdict_line
from gdbproof.report.summary import Summary
from gdbproof.results import Report

_COLOURS = {"good": "green", "bad": "red", "unsure": "yellow"}


def print_report(report: Report, out: Path) -> None:
    summary = Summary(report)
    print_lines(
        [
            Line(summary.headline, tone=summary.tone),
            *result_lines(summary),
            verdict_line(summary),
            *(Line(f"built: {out / artifact}") for artifact in report.artifacts),
            Line(f"reports: {out / 'report.html'}, with report.json, junit.xml and summary.txt"),
        ]
    )


def print_lines(lines: Iterable[Line]) -> None:
    for line in lines:
        text = (" " * line.indent + printable(line.text)).rstrip()
        click.echo(click.style(text, fg=_COLOURS[line.tone]) if line.tone else text)
