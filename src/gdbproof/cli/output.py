"""Standard output."""

import click


def print_json(document: object) -> None:
    """Print dicts, lists, dataclasses, structs and paths as the run's one JSON document."""
    import json

    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(document, enc_hook=str), indent=2))
