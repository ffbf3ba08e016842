import re

import click

from gdbproof.build.plan import BuildOptions
from gdbproof.cli.build_options import recipe_options, source_options
from gdbproof.cli.options import RunOptions, group, run_options, verify_options
from gdbproof.cli.reported import run_reported
from gdbproof.recipe import load_recipe
from gdbproof.results import Report
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.targets import target_name
from gdbproof.workflows.package import PackageOptions, package
from gdbproof.workspace import Workspace


def _revision(context: click.Context, parameter: click.Parameter, value: str) -> str:
    if not re.fullmatch(r"[0-9][A-Za-z0-9.+~]{0,60}", value):
        raise click.BadParameter("it starts with a digit, and has only letters, digits and . + ~")
    return value


@click.command("package")
@click.argument("recipe")
@click.option("--reproducible", is_flag=True, help="Build twice with no compiler cache, and compare.")
@click.option("--revision", default="1", callback=_revision, help="The Debian revision. Default: 1.")
@click.option("--no-verify", is_flag=True, help="Check the packages as packages, but not the GDB in them.")
@group("build", BuildOptions, *source_options, *recipe_options)
@verify_options
@run_options
def command(
    recipe: str,
    reproducible: bool,
    revision: str,
    no_verify: bool,
    build: BuildOptions,
    checks: VerifyOptions,
    run: RunOptions,
) -> int:
    """Make Debian packages of a recipe's GDB, and check them.

    It is a release build that installs beside Debian's gdb. The maintainer is DEBFULLNAME and DEBEMAIL,
    or else git's user.
    """

    def action(workspace: Workspace) -> Report:

        options = PackageOptions(build, revision, reproducible, None if no_verify else checks)
        return package(workspace, load_recipe(recipe), options)

    return run_reported(run, target_name([recipe]), action)
