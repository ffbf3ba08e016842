import click

from gdbproof.cli.options import RunOptions, run_options, verify_options
from gdbproof.verify.options import VerifyOptions


@click.command("verify")
@click.argument("target", nargs=-1, required=True)
@verify_options
@run_options
def command(target: tuple[str, ...], checks: VerifyOptions, run: RunOptions) -> int:
    """Run the acceptance suite against a GDB.

    TARGET is a recipe (its last build), an artifact, one or more .deb files, a .changes file, apt:SUITE
    (that suite's own gdb), or the path of a GDB on this machine.
    """
    from gdbproof.cli.reported import run_reported
    from gdbproof.results import Report
    from gdbproof.verify.run import check_request, verify
    from gdbproof.verify.targets import resolve_target, target_name
    from gdbproof.verify.testbed import check_gpu_first
    from gdbproof.workspace import Workspace

    def action(workspace: Workspace) -> Report:
        check_request(checks)
        resolved = resolve_target(target, workspace, checks)
        if resolved.suite:
            check_gpu_first(workspace, resolved.suite, checks)
        return verify(workspace, resolved, checks)

    return run_reported(run, target_name(target), action)
