from pathlib import Path

import click

from gdbproof.cli.options import RunOptions, jobs_option, run_options, verify_options
from gdbproof.cli.output import print_json
from gdbproof.cli.reported import run_reported
from gdbproof.deb.debdiff.proposal import Request, propose
from gdbproof.errors import BadInput, ExitCode
from gdbproof.report.files import REPORT_JSON
from gdbproof.support import progress
from gdbproof.testbed.options import VerifyOptions
from gdbproof.workflows.debdiff import build_and_prove

DEFAULT_BUILD_SUITE = "trixie"


@click.command("debdiff")
@click.argument("origin", metavar="SUITE_OR_DSC")
@click.option(
    "--in",
    "package",
    type=click.Choice(["gdb", "gdb-multiarch"]),
    default="gdb",
    help="Where the feature goes. gdb-multiarch alone keeps LLVM out of gdb's dependencies. Default: gdb.",
)
@click.option("--build", is_flag=True, help="Build the patched package, run its autopkgtests, and verify it.")
@click.option("--suite", help=f"The suite that a .dsc is for. Default with --build: {DEFAULT_BUILD_SUITE}.")
@click.option("--source-version", metavar="VERSION", help="Which of a suite's versions. Default: the newest.")
@jobs_option
@verify_options
@run_options
def command(
    origin: str,
    package: str,
    build: bool,
    suite: str | None,
    source_version: str | None,
    jobs: int | None,
    checks: VerifyOptions,
    run: RunOptions,
) -> int:
    """Write the change that turns the feature on in Debian's gdb.

    SUITE_OR_DSC is a suite, such as trixie, or the .dsc of a gdb source package.
    The result, out/NAME/NAME.debdiff, closes Debian bug #1081225.
    """

    if origin.endswith(".dsc") or "/" in origin:
        if source_version:
            raise BadInput("a .dsc has only one version", hint="leave --source-version out")
        name = Path(origin).stem.strip(".")[:100] or "gdb"
        request = Request(Path(origin), suite or (DEFAULT_BUILD_SUITE if build else None), None, package)
    else:
        if suite not in (None, origin):
            raise BadInput(f"two suites are named: {origin} and {suite}", hint="--suite goes with a .dsc")
        name = f"gdb-{origin}"
        request = Request(None, origin, source_version, package)

    if build:
        return run_reported(run, name, lambda space: build_and_prove(space, name, request, jobs, checks))
    if jobs or checks != VerifyOptions():
        raise BadInput("--jobs and the options of the checks need --build", hint="add it, or leave them out")

    with run.workspace(name) as workspace:
        proposal = propose(workspace, request)
    path = workspace.out / f"{name}.debdiff"
    proposal.write(path)
    if (report := workspace.out / REPORT_JSON).exists():
        progress.warn(f"{report} and its summary are of an earlier debdiff; --build proves this one")
    if run.as_json:
        print_json(
            {
                "schema": 1,
                "debdiff": path,
                "dsc": proposal.source.dsc,
                "source_version": proposal.source.version,
                "package": package,
                "files": list(proposal.edited),
                "added_lines": proposal.added_lines,
                "dbgapi": proposal.dbgapi,
                "warning": proposal.warning,
            }
        )
    elif proposal.edited:
        click.echo(f"{path}: adds {proposal.added_lines} lines to gdb {proposal.source.version}")
        click.echo("".join(f"  {file}\n" for file in proposal.edited), nl=False)
        click.echo(f"It applies with `patch -p1` to the unpacked {proposal.source.dsc}")
    else:
        click.echo(f"nothing to change: gdb {proposal.source.version} has the feature, so {path} is empty")
    return ExitCode.PASSED
