"""gdbproof inspect"""

from pathlib import Path

import click

from gdbproof.cli.options import FILE, json_option
from gdbproof.cli.output import print_json
from gdbproof.diagnose.inspect.inspection import ask_debugger, find_debugger, inspect_program, local_gpus
from gdbproof.diagnose.inspect.output import inspection_document, inspection_text
from gdbproof.diagnose.inspect.program import TargetId, read_program
from gdbproof.errors import ExitCode


@click.command("inspect")
@click.argument("program", type=FILE)
@click.option(
    "--arch",
    "architectures",
    metavar="GFX",
    multiple=True,
    help="The GPU to run on, such as gfx90a:xnack-. Default: this machine's.",
)
@click.option(
    "--gdb", metavar="PATH", help="The GDB to debug with. Default: rocgdb or gdb, if it has GPU support."
)
@json_option
def command(program: Path, architectures: tuple[str, ...], gdb: str | None, as_json: bool) -> int:
    """Say why a program's kernels cannot be debugged.

    PROGRAM is a HIP executable, library or object file, an offload bundle or a code object.
    It is read, never run. Exits 1 if a fatal cause is found.
    """

    gpus = list(dict.fromkeys(map(TargetId.parse, architectures))) or local_gpus()
    debugger = find_debugger() if gdb is None else ask_debugger(gdb)
    inspection = inspect_program(read_program(program), gpus, debugger)
    if as_json:
        print_json(inspection_document(inspection))
    else:
        click.echo(inspection_text(inspection))
    return ExitCode.FAILED if any(each.effect == "fatal" for each in inspection.findings) else ExitCode.PASSED
