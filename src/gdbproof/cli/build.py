import click

from gdbproof.build.plan import BuildOptions
from gdbproof.checking.options import VerifyOptions
from gdbproof.cli.build_options import SeveralPatches, build_options
from gdbproof.cli.reported import run_reported
from gdbproof.cli.run_options import RunOptions, arch_option, run_options, verify_options
from gdbproof.recipe import recipe_path
from gdbproof.testbed.targets import target_name
from gdbproof.workflows import build as workflow


@click.command("build", cls=SeveralPatches)
@click.argument("recipe")
@click.option(
    "--no-verify",
    is_flag=True,
    help="Only build, and run no check. The report's verdict is then not 'passed'.",
)
@build_options
@arch_option
@verify_options
@run_options
def command(recipe: str, no_verify: bool, build: BuildOptions, checks: VerifyOptions, run: RunOptions) -> int:
    """Build a GDB with AMD GPU support, then verify it.

    RECIPE is a name from `gdbproof list`, or the path of a TOML file.
    """
    recipe_path(recipe)
    return run_reported(
        run,
        target_name([recipe]),
        lambda workspace: workflow.build(workspace, recipe, build, None if no_verify else checks),
    )
