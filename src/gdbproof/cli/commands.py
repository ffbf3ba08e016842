"""The list of commands. Only the one that runs is imported, which keeps --help and completion quick."""

import gc
import importlib
import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from types import ModuleType

import click
from click.shell_completion import CompletionItem

from gdbproof import __version__
from gdbproof.cli.streams import protect_standard_streams
from gdbproof.errors import BadInput, ExitCode, suggest
from gdbproof.support import secrets
from gdbproof.support.files import require_utf8
from gdbproof.support.interrupts import interruptible, uninterrupted

COMMANDS = {
    "list": "List the recipes, and what is cached.",
    "build": "Build a GDB with AMD GPU support, then verify it.",
    "verify": "Run the checks on a GDB.",
    "shell": "Open a shell in the testbed, with its GPU.",
    "simulate": "Run a command on a simulated GPU, on this machine.",
    "compare": "Compare two GDB sessions.",
    "bisect": "Find the commit that broke a check.",
    "package": "Build Debian packages, and check them.",
    "debdiff": "Write the change that gives Debian's gdb AMD GPU support.",
    "diff": "Show what going from one GDB to another gains and costs.",
    "doctor": "Check the container engine, the machine and its GPUs.",
    "explain": "Name the cause of a failure from its log.",
    "inspect": "Say why a program's kernels cannot be debugged.",
    "report": "Merge runs into a matrix of GDB against GPU.",
    "ci": "Write a pipeline for Salsa, GitLab or GitHub.",
    "clean": "Show the cache's size, and free space.",
}
_VARIABLES = (
    "GDBPROOF_CACHE",
    "GDBPROOF_MIRROR",
    "GDBPROOF_ENGINE",
    "DOCKER_HOST",
    "http_proxy",
    "https_proxy",
)


def _load(name: str) -> ModuleType:
    gc.disable()  # Modules live until exit, so looking for garbage among them only costs time.
    try:
        with uninterrupted():  # An import can swallow a KeyboardInterrupt, or turn it into another error.
            return importlib.import_module(f"gdbproof.cli.{name}")
    finally:
        gc.freeze()
        gc.enable()


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = _load(cmd_name).command
            return command
        if ctx.resilient_parsing:
            return None
        raise BadInput(f'there is no command "{cmd_name}"', hint=suggest(cmd_name, COMMANDS))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in COMMANDS if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=COMMANDS[name]) for name in names), *options]


@click.group("gdbproof", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gdbproof")
def cli() -> None:
    """Build GDB with AMD GPU support, package it for Debian, and prove that it works.

    \b
    Exit codes: 0 passed; 1 a check failed or a fatal cause was found;
    2 bad input; 3 the build failed; 4 the machine is not ready;
    77 incomplete: no wave stopped, or no check ran;
    130 interrupted.
    """


def run(arguments: Sequence[str]) -> int:
    """Run the command and return its exit code. Whatever goes wrong is printed as a cause and a hint."""
    protect_standard_streams()
    own_arguments = list(takewhile(lambda word: word != "--", arguments))
    settings = [os.environ.get(name, "") for name in _VARIABLES]
    secrets.learn([*arguments, *settings])
    try:
        with interruptible():
            require_utf8([*own_arguments, str(Path.cwd()), *settings])
            code = cli.main(list(arguments) or ["--help"], prog_name="gdbproof", standalone_mode=False)
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("GDBPROOF_DEBUG"):
            raise
        failures = _load("failures")
        failure = failures.describe(error)
        failures.print_failure(failure)
        if "--json" in own_arguments:
            failures.print_failure_as_json(failure, arguments[0])
        code = failure.exit_code
    return int(code or ExitCode.PASSED)
