"""gdbproof compare"""

from pathlib import Path

import click

from gdbproof.cli.options import json_option
from gdbproof.cli.output import print_json
from gdbproof.errors import BadInput, ExitCode
from gdbproof.transcript.compare import compare, normalisers_at_work
from gdbproof.transcript.pasted import read_transcript

_COLOURS = {"-": "red", "+": "green", "@": "cyan"}


@click.command("compare")
@click.argument("golden", type=click.Path(allow_dash=True))
@click.argument("transcript", type=click.Path(allow_dash=True))
@click.option("--verbose", "-v", is_flag=True, help="Name the normalisers that changed each side.")
@json_option
def command(golden: str, transcript: str, verbose: bool, as_json: bool) -> ExitCode:
    """Compare two GDB sessions, ignoring only what is incidental.

    Either file, but not both, can be `-` for standard input. Exits 0 if they match and 1 if they differ.
    """

    if golden == transcript == "-":
        raise BadInput("only one side can come from standard input", hint="name a file for the other")
    texts = {
        side: read_transcript(Path("/dev/stdin" if name == "-" else name), side)
        for side, name in (("golden", golden), ("transcript", transcript))
    }
    result = compare(**texts)
    if not result.golden_is_usable:
        raise BadInput(
            f"{golden}: {result.summary}", hint="use the transcript of a good session as the golden"
        )
    at_work = {side: normalisers_at_work(text) for side, text in texts.items()} if verbose else {}
    if as_json:
        document = {"matches": result.matches, "summary": result.summary, "command": result.command}
        print_json(
            {"schema": 1, **document, "diff": result.diff, **({"normalisers": at_work} if verbose else {})}
        )
    else:
        click.echo(result.summary)
        for row in result.diff.splitlines():
            click.secho(row, fg=_COLOURS.get(row[0]))
        for side, names in at_work.items():
            click.echo(f"normalised in the {side}: {', '.join(names) or 'nothing'}")
    return ExitCode.PASSED if result.matches else ExitCode.FAILED
