import dataclasses
import os
import re
from pathlib import Path

import click

from gdbproof.build.plan import BuildOptions
from gdbproof.checking.options import VerifyOptions
from gdbproof.cli.build_options import SeveralPatches, recipe_options, source_options
from gdbproof.cli.options import group
from gdbproof.cli.reported import run_reported
from gdbproof.cli.run_options import RunOptions, arch_option, run_options, verify_options
from gdbproof.deb.tree import check_packaging_path
from gdbproof.errors import BadInput
from gdbproof.platform import check_suite
from gdbproof.recipe import recipe_names, recipe_path
from gdbproof.testbed.targets import target_name
from gdbproof.workflows.package import PackageOptions, package_recipe, package_tree

profile_option = click.option(
    "--profile",
    type=click.Choice(["quick", "release"]),
    default="release",
    help="quick has -O0, no debug information and nocheck, and skips lintian, upgrade and purge. "
    "Default: release.",
)
reproducible_option = click.option(
    "--reproducible", is_flag=True, help="Build once more, with no compiler cache, and compare."
)
no_verify_option = click.option(
    "--no-verify", is_flag=True, help="Check the packages as packages, but not the GDB in them."
)


def _revision(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"[0-9][A-Za-z0-9.+~]{0,60}", value):
        raise click.BadParameter("it starts with a digit, and has only letters, digits and . + ~")
    return value


@click.command("package", cls=SeveralPatches)
@click.argument("argument", metavar="PATH_OR_RECIPE")
@reproducible_option
@click.option("--revision", callback=_revision, help="The Debian revision of a recipe's package. Default: 1.")
@no_verify_option
@group("build", BuildOptions, profile_option, *source_options, *recipe_options)
@arch_option
@verify_options
@run_options
def command(
    argument: str,
    reproducible: bool,
    revision: str | None,
    no_verify: bool,
    build: BuildOptions,
    checks: VerifyOptions,
    run: RunOptions,
) -> int:
    """Build Debian packages of GDB in a clean container, and check them.

    PATH is a folder with debian/, or a .dsc. It is built with its own rules and patches, for the suite in its
    changelog or --suite, and is never changed. From inside the tree, the results go to ../out/NAME.

    A RECIPE gives a package that installs beside Debian's gdb. Its maintainer is DEBFULLNAME and DEBEMAIL,
    or else git's user.
    """
    name = _run_name(argument)
    options = PackageOptions(build, reproducible, checks, not no_verify)
    if build.suite:
        check_suite(build.suite)
    if not _is_path(argument):
        recipe_path(argument)
        return run_reported(
            run, name, lambda workspace: package_recipe(workspace, argument, revision or "1", options)
        )
    if revision or build != BuildOptions(profile=build.profile, suite=build.suite, jobs=build.jobs):
        raise BadInput(
            "--revision, --patch, --pristine, --dbgapi and the choice of source go with a recipe only",
            hint="a tree has its own: edit debian/changelog, debian/patches or debian/control",
        )
    path = Path(argument)
    check_packaging_path(path)
    run = beside_tree(run, path, name)
    return run_reported(run, name, lambda workspace: package_tree(workspace, path, name, options))


def _run_name(argument: str) -> str:
    return target_name(
        [Path(argument).resolve().name.removesuffix(".dsc") if _is_path(argument) else argument]
    )


def beside_tree(run: RunOptions, tree: Path, name: str) -> RunOptions:
    """out/NAME goes beside the tree, whatever its source format, if it would be inside it."""
    if run.out or not Path.cwd().is_relative_to(tree.resolve()):
        return run
    out = tree.resolve().parent / "out" / run.folder_name(name)
    return dataclasses.replace(run, out=Path(os.path.relpath(out)))


def _is_path(argument: str) -> bool:
    """Whether it is meant as a tree or a .dsc. A recipe's name wins over a folder of that name."""
    if argument in recipe_names() or argument.endswith(".toml"):
        return False
    is_folder, is_file = os.path.isdir(argument), os.path.isfile(argument)  # noqa: PTH112, PTH113  (Overlong names.)
    return argument.endswith(".dsc") or is_folder or ("/" in argument and not is_file)
