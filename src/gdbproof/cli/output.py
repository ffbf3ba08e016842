"""Printing results on standard output."""

import json
from collections.abc import Iterable, Sequence

import click

from gdbproof.report.characters import as_json, printable


def print_json(document: object) -> None:
    """Print the run's one JSON document, in ASCII, which every locale can show."""
    click.echo(json.dumps(json.loads(as_json(document)), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
