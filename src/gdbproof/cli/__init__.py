"""The command line: parse, call, print, exit.

Each command is the function `command` of the module of its name. These modules import the rest of gdbproof
inside their functions, which keeps `--help` and `compare` quick.
"""

import importlib
import os
import sys
from typing import NoReturn

import click

from gdbproof import __version__
from gdbproof.errors import BadInput, ExitCode, suggest
from gdbproof.support.interrupts import catch_signals

COMMANDS = (
    *("list", "build", "verify", "shell", "compare", "bisect"),
    *("package", "debdiff", "diff"),
    *("doctor", "explain", "inspect"),
    *("report", "ci", "clean"),
)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = importlib.import_module(f"gdbproof.cli.{cmd_name}").command
            return command
        if ctx.resilient_parsing:
            return None
        raise BadInput(f'there is no command "{cmd_name}"', hint=suggest(cmd_name, COMMANDS))


@click.group("gdbproof", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gdbproof")
def cli() -> None:
    """Build GDB with AMD GPU support, package it for Debian, and prove that it works.

    \b
    Exit codes: 0 passed; 1 a check failed or a fatal cause was found;
    2 bad input; 3 the build failed; 4 the machine is not ready;
    77 no check ran; 130 interrupted.
    """


def main() -> NoReturn:
    catch_signals()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        code = cli.main(sys.argv[1:] or ["--help"], prog_name="gdbproof", standalone_mode=False)
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("GDBPROOF_DEBUG"):
            raise
        from gdbproof.cli.failures import describe, print_failure
        from gdbproof.cli.refused import replace_old_report

        code, failure = describe(error)
        replace_old_report(sys.argv[1:], code, failure)
        print_failure(code, failure, as_json="--json" in sys.argv)
    sys.exit(int(code or ExitCode.PASSED))
