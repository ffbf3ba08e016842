import click

from gdbproof.cli.options import RunOptions, run_options, verify_options
from gdbproof.cli.reported import run_reported
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.targets import target_name
from gdbproof.workflows.verify import verify


@click.command("verify")
@click.argument("target", nargs=-1, required=True)
@verify_options
@run_options
def command(target: tuple[str, ...], checks: VerifyOptions, run: RunOptions) -> int:
    """Run the acceptance suite against a GDB.

    TARGET is a recipe (its last build), an artifact, one or more .deb files, a .changes file, apt:SUITE
    (that suite's own gdb), or the path of a GDB on this machine.
    """

    return run_reported(run, target_name(target), lambda workspace: verify(workspace, target, checks))
