"""`gdbproof package`: build the packages, check them as packages, then verify the GDB in them."""

import dataclasses
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gdbproof.build.plan import BuildOptions, Plan, make_plan
from gdbproof.build.toolchain import installed_dbgapi
from gdbproof.checking.options import VerifyOptions
from gdbproof.cleaning.sweep import keep_within_limit
from gdbproof.containers import images
from gdbproof.deb import dbgapi
from gdbproof.deb.autopkgtest import Autopkgtest
from gdbproof.deb.builder import Builder
from gdbproof.deb.debdiff.change import enabled_package
from gdbproof.deb.delivery import check_room, deliver, remove_packages
from gdbproof.deb.lifecycle import check_lifecycle, skipped
from gdbproof.deb.lintian import check_lintian
from gdbproof.deb.reproducible import check_reproducible
from gdbproof.deb.settings import profile_settings
from gdbproof.deb.source import SourcePackage, read_source_package
from gdbproof.deb.templates import (
    configure_options,
    find_maintainer,
    package_name,
    recipe_tarballs,
    recipe_tree,
)
from gdbproof.deb.tree import PackagingTree, find_orig, is_dsc, read_tree
from gdbproof.platform import Platform
from gdbproof.provenance import Provenance, SourceRecord
from gdbproof.recipe import load_recipe
from gdbproof.results import Check, Report, make_report, with_checks
from gdbproof.support.debfile import Deb, installable
from gdbproof.testbed.packages import PackagesTarget, check_expectations, packages_target
from gdbproof.testbed.provision import check_gpu_first, testbed_made_meanwhile, tools_image
from gdbproof.workflows.verify import verify_target
from gdbproof.workspace import Workspace

_LEFT_OUT_BY_QUICK = "left out by --profile quick, whose packages (-O0, nocheck) are not for upload"


@dataclass(frozen=True)
class PackageOptions:
    build: BuildOptions
    revision: str
    reproducible: bool
    checks: VerifyOptions
    verify: bool
    """Whether to verify the GDB, after its packages have been checked."""


@dataclass(frozen=True)
class Packages:
    """A build, as delivered to the output folder."""

    builder: Builder
    source: SourcePackage
    files: Sequence[Path]
    """The .changes file, then the binary and source packages."""
    dbgapi_files: Sequence[Path] = ()
    """The same of the amd-dbgapi that gdbproof supplied, if it did."""

    @property
    def debs(self) -> list[Deb]:
        """What a user would install."""
        library = [deb for deb in installable(self.dbgapi_files) if deb.package != dbgapi.PACKAGE]
        return [*installable(self.files), *library]


def package_tree(workspace: Workspace, path: Path, name: str, options: PackageOptions) -> Report:
    """`path` is a packaging tree or a .dsc."""
    remove_packages(workspace)
    source = read_source_package(path) if is_dsc(path) else None
    tree, enabled_in = _read_packaging(source or path)
    platform = Platform(options.build.suite) if options.build.suite else tree.platform
    check_room(workspace.outputs, tree, platform)
    checks = expecting(enabled_in, options.checks)
    if options.verify:
        _check_first(workspace, platform, checks, [each.get("Package", "") for each in tree.control[1:]])
    tarballs = {} if source else find_orig(workspace, tree, platform)
    builder = Builder(workspace, platform, profile_settings(options.build.profile, tree), options.build.jobs)
    base = images.platform_image(platform, workspace.archive)
    with testbed_made_meanwhile(workspace, platform, checks.testbed if options.verify else None, base):
        needed = dbgapi.is_too_old_for(tree, workspace, platform)
        builder, dbgapi_files = dbgapi.supply(builder, needed=needed)
        source = source or builder.source_package(tree, tarballs)
        packages = Packages(builder, source, deliver(workspace.outputs, builder.build(source)), dbgapi_files)
    keep_within_limit(workspace)
    found = _check_packages(packages, options, beside_debians_gdb=False)
    if _installs(found):
        with _installed_meanwhile(packages, name, checks) if options.verify else nullcontext():
            found += Autopkgtest(workspace, platform, source, checks.testbed.gpu).check(packages.debs)
    provenance = Provenance(
        source=SourceRecord(version=str(source.version), dsc_sha256=source.digest, path=str(path))
    )
    return _report(name, packages, found, dataclasses.replace(options, checks=checks), provenance)


def package_recipe(workspace: Workspace, name: str, options: PackageOptions) -> Report:
    remove_packages(workspace)
    recipe = load_recipe(name)
    maintainer = find_maintainer()
    platform = Platform(options.build.suite or recipe.suite)
    if options.verify:
        _check_first(workspace, platform, options.checks, [package_name(recipe.name)])
    plan = make_plan(workspace, recipe, options.build)
    tree = recipe_tree(workspace.cache, plan, maintainer, options.revision)
    check_room(workspace.outputs, tree, platform)
    builder = Builder(workspace, platform, profile_settings(options.build.profile, tree), options.build.jobs)
    if not plan.toolchain.dbgapi:
        with workspace.engine.container(builder.ensure_image(tree.control[0])) as container:
            plan.dbgapi_range.check(installed_dbgapi(container), platform.suite)
    source = builder.source_package(tree, recipe_tarballs(plan))
    packages = Packages(builder, source, deliver(workspace.outputs, builder.build(source)))
    keep_within_limit(workspace)
    found = _check_packages(packages, options, beside_debians_gdb=True)
    return _report(recipe.name, packages, found, options, _recipe_provenance(plan))


def expecting(enabled_in: str | None, options: VerifyOptions) -> VerifyOptions:
    """gdb passes the feature on to gdb-multiarch, so both must have it, unless it is in that one alone."""
    if enabled_in == "gdb-multiarch" and not options.expect:
        return dataclasses.replace(options, expect=(enabled_in,))
    return options


def verify_packages(packages: Packages, name: str, options: VerifyOptions) -> Report:
    return verify_target(packages.builder.workspace, _target(packages, name, options), options)


def _target(packages: Packages, name: str, options: VerifyOptions) -> PackagesTarget:
    arguments = [*(str(deb.path) for deb in packages.debs), f"apt:{packages.builder.platform.suite}"]
    return dataclasses.replace(packages_target(arguments, options.expect), name=name)


@contextmanager
def _installed_meanwhile(packages: Packages, name: str, options: VerifyOptions) -> Iterator[None]:
    """Make the images that verify the packages on the core that autopkgtest leaves idle."""
    workspace, platform = packages.builder.workspace, packages.builder.platform
    parents = images.platform_image(platform, workspace.archive), tools_image(workspace, platform)
    target = _target(packages, name, options)
    with ExitStack() as background:
        for parent in parents if options.testbed.is_fresh else ():
            background.enter_context(images.made_meanwhile(workspace, target.image(parent)))
        yield


def _read_packaging(origin: SourcePackage | Path) -> tuple[PackagingTree, str | None]:
    """The tree, and the package in which its rules turn the feature on."""
    if isinstance(origin, SourcePackage):
        with origin.unpacked(patched=False) as folder:
            return _read_packaging(folder)
    tree = read_tree(origin)
    return tree, enabled_package(tree.text("debian/rules"))


def _check_first(workspace: Workspace, platform: Platform, options: VerifyOptions, names: list[str]) -> None:
    """Refuse now what would otherwise be refused after the build."""
    check_expectations(options.expect, names)
    check_gpu_first(workspace, platform, options.testbed)


def _check_packages(packages: Packages, options: PackageOptions, *, beside_debians_gdb: bool) -> list[Check]:
    workspace, platform = packages.builder.workspace, packages.builder.platform
    quick = options.build.profile == "quick"
    checks = [
        skipped("lintian", _LEFT_OUT_BY_QUICK)
        if quick
        else check_lintian(workspace, packages.files[0], platform),
        *check_lifecycle(
            workspace, packages.debs, platform, beside_debians_gdb=beside_debians_gdb, install_only=quick
        ),
        *(skipped(name, _LEFT_OUT_BY_QUICK) for name in ("upgrade", "purge") if quick),
    ]
    if options.reproducible:
        checks.append(
            check_reproducible(packages.files[0], packages.builder.build(packages.source, again=True))
        )
    return checks


def _installs(checks: Sequence[Check]) -> bool:
    return any(check.id == "package/install" and check.status == "passed" for check in checks)


def _report(
    name: str,
    packages: Packages,
    checks: Sequence[Check],
    options: PackageOptions,
    provenance: Provenance,
) -> Report:
    """Verify the GDB, if it is asked for and possible, and put the package checks before its checks."""
    builder = packages.builder
    if options.verify and _installs(checks):
        report = verify_packages(packages, name, options.checks)
    else:
        version = provenance.gdb_version or packages.source.version.upstream_version
        report = make_report(name, gdb_version=version)
    about = Provenance(
        suite=builder.platform.suite,
        profile=options.build.profile,
        package=packages.source.title,
        build_environment=dict(builder.settings.env),
    )
    files = (*packages.files, *packages.dbgapi_files)
    return replace(
        with_checks(report, (*checks, *report.checks)),
        provenance=report.provenance | provenance | about,
        artifacts=tuple(str(file.relative_to(builder.workspace.out)) for file in files),
    )


def _recipe_provenance(plan: Plan) -> Provenance:
    """The .buildinfo file has the rest: every build dependency's version."""
    private = plan.toolchain.dbgapi
    return plan.provenance | Provenance(
        configure=shlex.join(["configure", *configure_options(plan)]),
        dbgapi=plan.dbgapi_record(private.version if private else None),
    )
