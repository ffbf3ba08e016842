"""Standard output."""

import json
from collections.abc import Iterable, Sequence

import click
import msgspec
from rich.console import Console
from rich.table import Table


def print_json(document: object) -> None:
    """Print dicts, lists, dataclasses, structs and paths as the run's one JSON document."""

    click.echo(json.dumps(msgspec.to_builtins(document, enc_hook=str), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)
