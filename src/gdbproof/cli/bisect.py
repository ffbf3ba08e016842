from dataclasses import replace
from textwrap import indent

import click

from gdbproof.build.plan import BuildOptions
from gdbproof.checking.options import VerifyOptions
from gdbproof.cli.build_options import SeveralPatches, recipe_options
from gdbproof.cli.options import group
from gdbproof.cli.output import print_json
from gdbproof.cli.run_options import (
    RunOptions,
    dejagnu_option,
    run_options,
    selection_options,
    testbed_options,
    verification,
)
from gdbproof.errors import ExitCode
from gdbproof.workflows.bisect import Bisection, BisectOptions, bisect


@click.command("bisect", cls=SeveralPatches)
@click.option(
    "--git", "clone", metavar="PATH", required=True, help="A clone of binutils-gdb. It is only read."
)
@click.option("--good", metavar="REF", required=True, help="A commit that passes.")
@click.option("--bad", metavar="REF", required=True, help="A later commit that fails.")
@click.option("--recipe", help="How to build. Default: the recipe of the bad commit's version.")
@group("build", BuildOptions, *recipe_options)
@verification(*selection_options, dejagnu_option, *testbed_options)
@run_options
def command(
    clone: str,
    good: str,
    bad: str,
    recipe: str | None,
    build: BuildOptions,
    checks: VerifyOptions,
    run: RunOptions,
) -> int:
    """Find the commit that broke a check.

    Both ends are confirmed first, and commits that do not build are skipped. Run it again to resume.
    With --dejagnu, only the failures that the good commit does not have count.
    """
    out = run.workspace("bisect").out
    found = bisect(
        lambda commit: replace(run, out=out / commit[:12]).workspace("bisect"),
        BisectOptions(clone=clone, good=good, bad=bad, recipe=recipe, build=build, checks=checks),
    )
    first_bad = found.suspects[0].commit if len(found.suspects) == 1 else None
    if run.as_json:
        print_json({"schema": 1, "first_bad": first_bad, "suspects": found.suspects, "trials": found.trials})
    else:
        _print(found)
    return ExitCode.PASSED if first_bad else ExitCode.BUILD_FAILED


def _print(found: Bisection) -> None:
    if len(found.suspects) == 1:
        click.echo("the first bad commit is")
    else:
        click.echo("commits that do not build hide the first bad one; it is among")
    for trial in found.suspects:
        click.echo(f"  {trial.commit} {trial.subject}")
    for check in (check for trial in found.suspects for check in trial.failed):
        click.echo(f"\n{check.id}: {check.reason}\n{indent(check.detail, '  ')}")
