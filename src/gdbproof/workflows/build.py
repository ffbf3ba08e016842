"""`gdbproof build`: from a recipe to an artifact and its verdict."""

import glob

from msgspec.structs import replace

from gdbproof.build.artifact import Artifact
from gdbproof.build.builder import build_artifact, cached_artifact
from gdbproof.build.plan import BuildOptions, Plan, make_plan
from gdbproof.build.tree import build_name, supersede_last_build
from gdbproof.checking.dejagnu_tests import load_testsuite
from gdbproof.checking.options import VerifyOptions
from gdbproof.cleaning import keep_within_limit
from gdbproof.containers import images
from gdbproof.recipe import load_recipe
from gdbproof.results import Report, make_report
from gdbproof.support import progress
from gdbproof.testbed.provision import TestbedRequest, check_gpu_first, testbed_made_meanwhile
from gdbproof.testbed.targets import ArtifactTarget, target_name
from gdbproof.workspace import Workspace


def build(workspace: Workspace, name: str, options: BuildOptions, checks: VerifyOptions | None) -> Report:
    """With no `checks`, the GDB is built but not verified."""
    # However this build ends, an earlier one's tarball must not look like its result.
    workspace.outputs.remove(f"{glob.escape(target_name([name]))}.tar.gz")
    recipe = load_recipe(name)
    supersede_last_build(workspace.cache, build_name(workspace, recipe.name))
    tarball = f"{recipe.name}.tar.gz"
    workspace.outputs.remove(tarball)
    workspace.outputs.check(tarball)
    if checks:
        # Importing the checks would take a fifth of the time of a build that has nothing to do.
        from gdbproof.workflows.verify import verify_target

        check_gpu_first(workspace, workspace.platform(options.suite or recipe.suite), checks.testbed)
    plan = make_plan(workspace, recipe, options)
    if checks and checks.selection.dejagnu:  # A pattern that matches nothing is refused before the compile.
        load_testsuite(workspace.cache, plan.source, plan.patches).select(checks.selection.dejagnu)
    artifact = _compile(workspace, plan, options, checks.testbed if checks else None)
    workspace.outputs.write(tarball, artifact.path)
    if options.keep:
        progress.say(f"the build tree is kept; `{plan.shell_command}` opens it")
    report = (
        verify_target(workspace, ArtifactTarget.of(workspace, artifact), checks)
        if checks
        else _unverified(recipe.name, artifact)
    )
    return replace(report, artifacts=(tarball,))


def _compile(
    workspace: Workspace, plan: Plan, options: BuildOptions, testbed: TestbedRequest | None
) -> Artifact:
    if cached_artifact(workspace.cache, plan.inputs, plan.recipe.name):
        return build_artifact(workspace, plan, options)  # It starts no engine.
    compilers = images.compilers_image(plan.platform, workspace.archive)
    with testbed_made_meanwhile(workspace, plan.platform, testbed, compilers):
        artifact = build_artifact(workspace, plan, options)
    keep_within_limit(workspace)
    return artifact


def _unverified(name: str, artifact: Artifact) -> Report:
    return make_report(name, gdb_version=artifact.provenance.gdb_version, provenance=artifact.provenance)
