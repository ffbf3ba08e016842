import click

from gdbproof.checking.options import VerifyOptions
from gdbproof.cli.reported import run_reported
from gdbproof.cli.run_options import RunOptions, arch_option, run_options, verify_options
from gdbproof.testbed.resolve import check_target
from gdbproof.testbed.targets import target_name
from gdbproof.workflows.verify import verify


@click.command("verify")
@click.argument("target", nargs=-1, required=True)
@click.option("--fail-fast", is_flag=True, help="Stop at the first check that fails.")
@arch_option
@verify_options
@run_options
def command(target: tuple[str, ...], checks: VerifyOptions, run: RunOptions) -> int:
    """Run the checks on a GDB.

    TARGET is a recipe (its last build), an artifact, one or more .deb files, a .changes file, apt:SUITE
    (that suite's own gdb), or the path of a GDB on this machine. Library packages with apt:SUITE are judged
    through that suite's gdb.
    """
    check_target(target, checks.expect, in_image=bool(checks.testbed.own_image))
    return run_reported(run, target_name(target), lambda workspace: verify(workspace, target, checks))
