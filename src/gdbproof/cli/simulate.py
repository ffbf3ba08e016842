"""`gdbproof simulate`: run a command of the user's on a simulated GPU, on this machine."""

import sys
import tempfile

import click

from gdbproof.cache import Cache
from gdbproof.cli.options import comma_separated, json_option
from gdbproof.cli.output import print_json
from gdbproof.errors import ExitCode
from gdbproof.gpu.simulator import (
    CHIPS,
    DEFAULT_CHIP,
    HIGHEST_SEED,
    check_architectures,
    command_prefix,
    compile_simulator,
)
from gdbproof.support import localtools
from gdbproof.support.interrupts import run_in_foreground
from gdbproof.support.machine import LocalMachine


@click.command("simulate", context_settings={"allow_interspersed_args": False})
@click.argument("argv", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option(
    "--arch",
    "architectures",
    metavar="ARCH[,ARCH]",
    default=DEFAULT_CHIP,
    callback=comma_separated,
    help=f"One of {', '.join(CHIPS)}, then any further GPUs. Default: {DEFAULT_CHIP}.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, HIGHEST_SEED),
    metavar="N",
    help="Take a real GPU's liberties: the same ones for the same N.",
)
@json_option
def command(argv: tuple[str, ...], architectures: tuple[str, ...], seed: int | None, as_json: bool) -> int:
    """Run a command on this machine with a simulated GPU.

    The exit code is the command's, or 4 if the simulator meets something that it does not model.
    With --json, the command's output goes to standard error.
    """
    check_architectures(architectures)
    localtools.require({"g++": "g++", "make": "make"}, "to compile the simulator")
    with tempfile.TemporaryDirectory(prefix="gdbproof-") as scratch:
        folder = compile_simulator(LocalMachine(), scratch, Cache.default())
    prefix = command_prefix(folder, architectures, seed, "--fault-status", f"{ExitCode.NOT_READY:d}")
    code = run_in_foreground([*prefix, *argv], {}, (sys.stderr if as_json else sys.stdout).buffer)
    if as_json:
        print_json(
            {
                "schema": 1,
                "exit_code": code,
                "gpu": "emulated",
                "gpu_architectures": architectures,
                "seed": seed,
            }
        )
    return code
