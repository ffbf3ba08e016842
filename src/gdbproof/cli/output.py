"""Standard output."""

from collections.abc import Iterable, Sequence

import click


def print_json(document: object) -> None:
    """Print dicts, lists, dataclasses, structs and paths as the run's one JSON document."""
    import json

    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(document, enc_hook=str), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)
