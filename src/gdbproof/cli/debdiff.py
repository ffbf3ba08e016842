from pathlib import Path

import click

from gdbproof.build.plan import BuildOptions, Profile
from gdbproof.checking.options import VerifyOptions
from gdbproof.cli.options import jobs_option
from gdbproof.cli.output import print_json
from gdbproof.cli.package import no_verify_option, profile_option, reproducible_option
from gdbproof.cli.reported import run_reported
from gdbproof.cli.run_options import RunOptions, run_options, verify_options
from gdbproof.deb.debdiff.proposal import Proposal, Request, write_debdiff
from gdbproof.deb.source import DSC_LIMIT
from gdbproof.errors import BadInput, ExitCode
from gdbproof.platform import Platform
from gdbproof.support.files import check_file
from gdbproof.workflows.package import PackageOptions, package_debdiff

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
@click.option("--build", is_flag=True, help="Build, check and verify the patched package, as `package` does.")
@click.option("--suite", help=f"The suite that a .dsc is for. Default with --build: {DEFAULT_BUILD_SUITE}.")
@click.option("--source-version", metavar="VERSION", help="Which of a suite's versions. Default: the newest.")
@profile_option
@reproducible_option
@no_verify_option
@jobs_option
@verify_options
@run_options
def command(
    origin: str,
    package: str,
    build: bool,
    suite: str | None,
    source_version: str | None,
    profile: Profile,
    reproducible: bool,
    no_verify: bool,
    jobs: int | None,
    checks: VerifyOptions,
    run: RunOptions,
) -> int:
    """Write the change that turns on AMD GPU support in Debian's gdb.

    SUITE_OR_DSC is a suite, such as sid, or the .dsc of a gdb source package.
    The result, out/NAME/NAME.debdiff, closes Debian bug #1081225.
    """
    dsc = Path(origin) if origin.endswith(".dsc") or "/" in origin else None
    if dsc and source_version:
        raise BadInput("a .dsc has only one version", hint="leave --source-version out")
    if not dsc and suite not in (None, origin):
        raise BadInput(f"two suites are named: {origin} and {suite}", hint="--suite goes with a .dsc")
    options = PackageOptions(BuildOptions(profile=profile, jobs=jobs), reproducible, checks, not no_verify)
    if not build and options != PackageOptions(BuildOptions(profile="release"), False, VerifyOptions(), True):
        raise BadInput(
            "the options of the build and the checks need --build", hint="add it, or leave them out"
        )
    named = suite if dsc else origin
    platform = None if named is None else Platform(named)
    build_platform = (platform or Platform(DEFAULT_BUILD_SUITE)) if build else None
    request = Request(dsc, platform, source_version, package, build_platform)
    name = (dsc.stem.strip(".")[:100] or "gdb") if dsc else f"gdb-{origin}"
    if dsc:
        check_file(dsc, ".dsc", DSC_LIMIT)
    outputs = run.workspace(name).outputs
    path = outputs.folder / f"{name}.debdiff"
    outputs.check(path.name)
    if build:
        return run_reported(run, name, lambda workspace: package_debdiff(workspace, request, path, options))
    with run.workspace(name) as workspace:
        proposal = write_debdiff(workspace, request, path.name)
    (_print_json if run.as_json else _print_text)(proposal, path)
    return ExitCode.PASSED


def _print_json(proposal: Proposal, path: Path) -> None:
    print_json(
        {
            "schema": 1,
            "debdiff": path,
            "dsc": proposal.source.dsc,
            "source_version": str(proposal.source.version),
            "package": proposal.request.package,
            "files": list(proposal.edited),
            "added_lines": proposal.added_lines,
            "dbgapi": proposal.dbgapi,
            "warning": proposal.dbgapi_warning,
            "warnings": proposal.warnings,
        }
    )


def _print_text(proposal: Proposal, path: Path) -> None:
    source = proposal.source
    if not proposal.edited:
        click.echo(f"nothing to change: {source.title} has the feature, so {path} is empty")
        return
    click.echo(f"{path}: adds {proposal.added_lines} lines to {source.title}")
    click.echo("".join(f"  {file}\n" for file in proposal.edited), nl=False)
    click.echo(f"It applies with `patch -p1` to the unpacked {source.dsc}")
