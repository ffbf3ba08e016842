"""`gdbproof package`: build the packages, check them as packages, then verify the GDB in them."""

import dataclasses
import shlex
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from gdbproof.build.plan import BuildOptions, Plan, make_plan
from gdbproof.cleaning.sweep import keep_within_limit
from gdbproof.deb.dpkgbuild import SourceTree
from gdbproof.deb.maintainer import find_maintainer
from gdbproof.deb.release import make_release
from gdbproof.deb.source import configure_options, package_name, source_tree
from gdbproof.errors import ExitCode
from gdbproof.platform import Platform
from gdbproof.recipe import Recipe
from gdbproof.results import Report, make_report, with_checks
from gdbproof.testbed.options import VerifyOptions
from gdbproof.testbed.packages import check_expectations, packages_target
from gdbproof.testbed.provision import check_gpu_first
from gdbproof.workflows.verify import check_options, verify_target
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
        check_options(options.checks, for_packages=True)
        check_expectations(options.checks.expect, [package_name(recipe.name)])
        check_gpu_first(workspace, Platform(options.build.suite or recipe.suite), options.checks)
    plan = make_plan(workspace, recipe, options.build)
    tree = source_tree(workspace.cache, plan, maintainer, options.revision)
    release = make_release(workspace, plan, tree, reproducible=options.reproducible, jobs=options.build.jobs)
    keep_within_limit(workspace)
    provenance = _provenance(plan, tree)
    if options.checks and release.installs:
        arguments = [str(release.changes), f"apt:{plan.toolchain.platform.suite}"]
        target = packages_target(arguments, workspace, options.checks)
        target = dataclasses.replace(target, provenance=target.provenance | provenance)
        report = verify_target(workspace, target, options.checks)
    else:
        report = make_report("", ExitCode.PASSED, gdb_version=plan.gdb_version, provenance=provenance)
    report = with_checks(report, (*release.checks, *report.checks))
    return replace(report, name=recipe.name, artifacts=tuple(file.name for file in release.files))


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
        else {"private": False, "source": plan.toolchain.platform.suite},
    }
