"""gdbproof simulate"""

import sys

import click

from gdbproof.cache import Cache
from gdbproof.cli.options import comma_separated, json_option
from gdbproof.cli.output import print_json
from gdbproof.gpu.simulator import CHIPS, DEFAULT_CHIP
from gdbproof.workflows.simulate import simulate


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
@json_option
def command(argv: tuple[str, ...], architectures: tuple[str, ...], as_json: bool) -> int:
    """Run a command on this machine with a simulated GPU.

    The exit code is the command's, or 4 if the simulator meets something that it does not model.
    With --json, the command's output goes to standard error.
    """
    code = simulate(Cache.default(), architectures, argv, (sys.stderr if as_json else sys.stdout).buffer)
    if as_json:
        print_json({"schema": 1, "exit_code": code, "gpu": "emulated", "gpu_architectures": architectures})
    return code
