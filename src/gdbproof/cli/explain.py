"""gdbproof explain"""

import sys
from pathlib import Path

import click

from gdbproof.causes.explain import LOG_LIMIT, explain_users_log, explanation_text
from gdbproof.cli.options import json_option
from gdbproof.cli.output import print_json
from gdbproof.errors import ExitCode
from gdbproof.support.files import check_file


@click.command("explain")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@json_option
def command(file: str, as_json: bool) -> int:
    """Name the cause of a failure from its log.

    FILE is a build log, a GDB session or a CI log; - is standard input. The root cause comes first.
    Exits 1 if a fatal cause is found.
    """

    if file == "-":
        explanation = explain_users_log(sys.stdin.buffer, "standard input")
    else:
        path = Path(file)
        if path.is_file():  # Opening a named pipe twice would cut its writer off.
            check_file(path, "log", LOG_LIMIT)
        with path.open("rb") as stream:
            explanation = explain_users_log(stream, file)
    if as_json:
        print_json({"schema": 1, "verdict": explanation.verdict, **vars(explanation)})
    else:
        click.echo(explanation_text(explanation))
    return ExitCode.FAILED if explanation.verdict == "explained" else ExitCode.PASSED
