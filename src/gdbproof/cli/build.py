from typing import TYPE_CHECKING

import click

from gdbproof.build.options import BuildOptions
from gdbproof.cli.options import RunOptions, build_options, run_options, verify_options
from gdbproof.verify.options import VerifyOptions

if TYPE_CHECKING:
    from gdbproof.results import Report
    from gdbproof.workspace import Workspace


@click.command("build")
@click.argument("recipe")
@click.option(
    "--no-verify", is_flag=True, help="Only build. The report then shows nothing, and is not green."
)
@build_options
@verify_options
@run_options
def command(recipe: str, no_verify: bool, build: BuildOptions, checks: VerifyOptions, run: RunOptions) -> int:
    """Build a GDB with AMD GPU support, then verify it.

    RECIPE is a name from `gdbproof list`, or the path of a TOML file.
    """
    from gdbproof.cli.reported import run_reported
    from gdbproof.verify.targets import target_name

    return run_reported(
        run,
        target_name([recipe]),
        lambda workspace: _build(workspace, recipe, build, None if no_verify else checks),
    )


def _build(
    workspace: "Workspace", name: str, options: BuildOptions, checks: VerifyOptions | None
) -> "Report":
    import shutil

    from msgspec.structs import replace

    from gdbproof import progress
    from gdbproof.build.plan import make_plan
    from gdbproof.build.run import build
    from gdbproof.errors import ExitCode
    from gdbproof.recipe import load_recipe
    from gdbproof.results import Report

    recipe = load_recipe(name)
    tarball = workspace.out / f"{recipe.name}.tar.gz"
    if checks:
        from gdbproof.verify.run import check_request
        from gdbproof.verify.testbed import check_gpu_first

        check_request(checks)
        check_gpu_first(workspace, options.suite or recipe.suite, checks)
    plan = make_plan(workspace, recipe, options)
    if checks and checks.dejagnu:  # A pattern that matches nothing is refused before the compile.
        from gdbproof.verify.testsuite import load_testsuite

        load_testsuite(workspace.cache, plan.source, plan.patches).select(checks.dejagnu)
    tarball.unlink(missing_ok=True)
    artifact = build(workspace, plan, options)
    workspace.out.mkdir(parents=True, exist_ok=True)
    partial = shutil.copyfile(artifact.path, tarball.with_name(f".{tarball.name}"))
    partial.replace(tarball)
    if options.keep:
        progress.say(f"the build tree is kept; `gdbproof shell {recipe.name} --build` opens it")
    if checks:
        from gdbproof.verify.run import verify
        from gdbproof.verify.targets import ArtifactTarget

        return replace(verify(workspace, ArtifactTarget(artifact), checks), artifacts=(tarball.name,))
    return Report(
        name=recipe.name,
        verdict="failed",
        exit_code=ExitCode.PASSED,
        gdb_version=plan.gdb_version,
        provenance=artifact.provenance,
        artifacts=(tarball.name,),
    )
