from dataclasses import replace
from pathlib import Path
from textwrap import indent

import click

from gdbproof.build.patches import read_patches
from gdbproof.build.plan import BuildOptions
from gdbproof.cli.build_options import SeveralPatches, recipe_options
from gdbproof.cli.options import RunOptions, group, run_options, selection_options, testbed_options
from gdbproof.cli.output import print_json
from gdbproof.errors import ExitCode
from gdbproof.recipe import load_recipe
from gdbproof.sources.git import local_repository
from gdbproof.testbed.options import VerifyOptions
from gdbproof.workflows.bisect import Bisection, Judge, bisect, recipe_for
from gdbproof.workflows.verify import check_options


@click.command("bisect", cls=SeveralPatches)
@click.option(
    "--git", "clone", metavar="PATH", required=True, help="A clone of binutils-gdb. It is only read."
)
@click.option("--good", metavar="REF", required=True, help="A commit that passes.")
@click.option("--bad", metavar="REF", required=True, help="A later commit that fails.")
@click.option("--recipe", help="How to build. Default: the recipe of the bad commit's version.")
@group("build", BuildOptions, *recipe_options)
@group("checks", VerifyOptions, *selection_options, *testbed_options)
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
    """

    check_options(checks)
    read_patches(build.patches)
    repository = local_repository(clone)
    good, bad = repository.require_commit(good), repository.require_commit(bad)
    out = run.out or Path("out", "bisect")
    judge = Judge(
        repository,
        load_recipe(recipe) if recipe else recipe_for(repository, bad),
        build,
        checks,
        lambda commit: replace(run, out=out / commit[:12]).workspace("bisect"),
    )
    found = bisect(repository, good, bad, judge)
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
