"""`gdbproof package`: build the packages, check them as packages, then verify the GDB in them."""

import shlex
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from gdbproof.build.options import BuildOptions
from gdbproof.build.plan import Plan, make_plan
from gdbproof.cleaning.sweep import keep_within_limit
from gdbproof.errors import ExitCode
from gdbproof.packaging.dpkgbuild import SourceTree
from gdbproof.packaging.maintainer import find_maintainer
from gdbproof.packaging.release import make_release
from gdbproof.packaging.source import configure_options, package_name, source_tree
from gdbproof.recipe import Recipe
from gdbproof.results import Report, judge
from gdbproof.verify.options import VerifyOptions
from gdbproof.verify.packages import check_expectations, packages_target
from gdbproof.verify.run import check_request, verify
from gdbproof.verify.testbed import check_gpu_first
from gdbproof.workspace import Workspace


@dataclass(frozen=True)
class PackageOptions:
    build: BuildOptions
    revision: str
    reproducible: bool
    checks: VerifyOptions | None
    """None leaves the GDB unverified."""


def package(workspace: Workspace, recipe: Recipe, options: PackageOptions) -> Report:
    maintainer = find_maintainer()
    if options.checks:
        check_request(options.checks, for_packages=True)
        check_expectations(options.checks.expect, [package_name(recipe.name)])
        check_gpu_first(workspace, options.build.suite or recipe.suite, options.checks)
    plan = make_plan(workspace, recipe, options.build)
    tree = source_tree(workspace.cache, plan, maintainer, options.revision)
    release = make_release(workspace, plan, tree, reproducible=options.reproducible, jobs=options.build.jobs)
    keep_within_limit(workspace)
    provenance = _provenance(plan, tree)
    if options.checks and release.installs:
        arguments = [str(release.changes), f"apt:{plan.toolchain.suite}"]
        target = packages_target(arguments, workspace, options.checks)
        target.provenance |= provenance
        report = verify(workspace, target, options.checks)
    else:
        report = Report(
            name="", verdict="failed", exit_code=0, gdb_version=plan.gdb_version, provenance=provenance
        )
    exit_code = int(judge(release.checks)) or report.exit_code
    return replace(
        report,
        name=recipe.name,
        # Sound packaging says nothing of the feature, so without the GDB's checks the verdict is not green.
        verdict=report.verdict if exit_code == ExitCode.PASSED else "failed",
        exit_code=exit_code,
        checks=(*release.checks, *report.checks),
        artifacts=tuple(file.name for file in release.files),
    )


def _provenance(plan: Plan, tree: SourceTree) -> dict[str, Any]:
    """The .buildinfo file has the rest: every build dependency's version."""
    dbgapi, dbgapi_source = plan.toolchain.dbgapi, plan.toolchain.dbgapi_source
    return {
        **plan.provenance,
        "profile": "release",
        "package": f"{tree.changelog.package} {tree.changelog.version}",
        "configure": shlex.join(["configure", *configure_options(plan)]),
        "dbgapi": {"version": dbgapi.version, "private": True, "source": dbgapi_source.origin}
        if dbgapi and dbgapi_source
        else {"private": False, "source": plan.toolchain.suite},
    }
