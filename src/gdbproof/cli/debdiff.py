from pathlib import Path

import click

from gdbproof.build.plan import BuildOptions, Profile
from gdbproof.checking.options import VerifyOptions
from gdbproof.cli.options import jobs_option
from gdbproof.cli.output import print_json
from gdbproof.cli.package import beside_tree, no_verify_option, profile_option, reproducible_option
from gdbproof.cli.reported import run_reported
from gdbproof.cli.run_options import RunOptions, run_options, verify_options
from gdbproof.deb.debdiff.proposal import Proposal, Request, write_debdiff
from gdbproof.deb.tree import check_packaging_path, is_dsc, read_tree
from gdbproof.errors import BadInput, ExitCode
from gdbproof.platform import check_suite
from gdbproof.testbed.packages import DEFAULT_SUITE
from gdbproof.workflows.package import PackageOptions, package_debdiff


@click.command("debdiff")
@click.argument("origin")
@click.option(
    "--in",
    "package",
    type=click.Choice(["gdb", "gdb-multiarch"]),
    default="gdb",
    help="Where the feature goes. gdb-multiarch alone keeps LLVM out of gdb's dependencies. Default: gdb.",
)
@click.option("--build", is_flag=True, help="Build, check and verify the patched package, as `package` does.")
@click.option(
    "--suite", help=f"The suite to upload to. Default: a tree's own; {DEFAULT_SUITE} to --build a .dsc."
)
@click.option("--team", is_flag=True, help="Write a team upload, and not an NMU.")
@click.option("--unreleased", is_flag=True, help="Leave the changelog entry UNRELEASED.")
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
    team: bool,
    unreleased: bool,
    source_version: str | None,
    profile: Profile,
    reproducible: bool,
    no_verify: bool,
    jobs: int | None,
    checks: VerifyOptions,
    run: RunOptions,
) -> int:
    """Write the change that turns on AMD GPU support in Debian's gdb.

    ORIGIN is a suite, such as sid, or the packaging tree or .dsc of Debian's gdb. A tree is never changed.
    The result, out/NAME/NAME.debdiff, closes Debian bug #1081225.
    """
    given = Path(origin) if _is_path(origin) else None
    if given and source_version:
        raise BadInput("a tree or a .dsc has only one version", hint="leave --source-version out")
    if not given and suite not in (None, origin):
        raise BadInput(
            f"two suites are named: {origin} and {suite}", hint="--suite goes with a tree or a .dsc"
        )
    options = PackageOptions(BuildOptions(profile=profile, jobs=jobs), reproducible, checks, not no_verify)
    if not build and options != PackageOptions(BuildOptions(profile="release"), False, VerifyOptions(), True):
        raise BadInput(
            "the options of the build and the checks need --build", hint="add it, or leave them out"
        )
    name, suite = _name_and_suite(given, suite if given else origin)
    build_suite = (suite or DEFAULT_SUITE) if build else None
    request = Request(given, suite, source_version, package, team, unreleased, build_suite)
    if given:
        run = beside_tree(run, given, name)
    outputs = run.workspace(name).outputs
    path = outputs.folder / f"{name}.debdiff"
    outputs.check(path.name)
    if build:
        return run_reported(run, name, lambda workspace: package_debdiff(workspace, request, path, options))
    with run.workspace(name) as workspace:
        proposal = write_debdiff(workspace, request, path.name)
    (_print_json if run.as_json else _print_text)(proposal, path)
    return ExitCode.PASSED


def _is_path(origin: str) -> bool:
    """A plain word is a suite, even beside a folder of that name, unless it is gdb's."""
    return origin.endswith(".dsc") or "/" in origin or origin.startswith((".", "gdb"))


def _name_and_suite(given: Path | None, suite: str | None) -> tuple[str, str | None]:
    """The NAME of out/NAME, and the suite of the upload, which a tree takes from its changelog."""
    if suite is not None:
        check_suite(suite)
    if not given:
        return f"gdb-{suite}", suite
    check_packaging_path(given)
    if is_dsc(given):
        return given.stem.strip(".")[:100] or "gdb", suite
    tree = read_tree(given)
    return f"{tree.name}_{str(tree.version).rpartition(':')[2]}"[:100], suite or tree.suite


def _print_json(proposal: Proposal, path: Path) -> None:
    print_json(
        {
            "schema": 1,
            "debdiff": path,
            "dsc": proposal.source and proposal.source.dsc,
            "source_version": str(proposal.tree.version),
            "package": proposal.request.package,
            "files": list(proposal.edited),
            "added_lines": proposal.added_lines,
            "dbgapi": proposal.dbgapi,
            "warning": proposal.dbgapi_warning,
            "warnings": proposal.warnings,
        }
    )


def _print_text(proposal: Proposal, path: Path) -> None:
    title = proposal.tree.title
    if not proposal.edited:
        click.echo(f"nothing to change: {title} has the feature, so {path} is empty")
        return
    click.echo(f"{path}: adds {proposal.added_lines} lines to {title}")
    click.echo("".join(f"  {file}\n" for file in proposal.edited), nl=False)
    where = f"the unpacked {proposal.source.dsc}" if proposal.source else "the tree"
    click.echo(f"It applies with `patch -p1` to {where}")
