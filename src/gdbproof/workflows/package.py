"""`gdbproof package` and `debdiff --build`: one pipeline for a tree, a recipe and a debdiff."""

import dataclasses
import shlex
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from gdbproof.build.plan import BuildOptions, Plan, make_plan
from gdbproof.build.toolchain import installed_dbgapi
from gdbproof.checking.options import VerifyOptions
from gdbproof.cleaning import keep_within_limit
from gdbproof.containers import images
from gdbproof.deb import dbgapi
from gdbproof.deb.architectures import survey_architectures
from gdbproof.deb.autopkgtest import Autopkgtest
from gdbproof.deb.builder import Builder, profile_settings
from gdbproof.deb.checks import check_lifecycle, check_lintian, check_reproducible, skipped
from gdbproof.deb.debdiff.change import enabled_package
from gdbproof.deb.debdiff.proposal import Request, write_debdiff
from gdbproof.deb.delivery import check_room, deliver, remove_packages
from gdbproof.deb.source import SourcePackage, read_source_package
from gdbproof.deb.templates import configure_options, find_maintainer, recipe_tarballs, recipe_tree
from gdbproof.deb.tree import PackagingTree, find_orig, is_dsc, read_tree
from gdbproof.platform import Platform
from gdbproof.provenance import ArchitectureRecord, DebdiffRecord, ImageRecord, Provenance, SourceRecord
from gdbproof.recipe import load_recipe
from gdbproof.results import Check, Report, accepted, make_report, with_checks
from gdbproof.support import progress
from gdbproof.support.background import meanwhile
from gdbproof.support.debfile import Deb, installable
from gdbproof.support.files import sha256
from gdbproof.testbed.packages import ARCHIVE_GDBS, check_expectations, target_of_debs
from gdbproof.testbed.provision import check_gpu_first, testbed_made_meanwhile
from gdbproof.workflows.verify import verify_target
from gdbproof.workspace import Workspace

_LEFT_OUT_BY_QUICK = "left out by --profile quick, whose packages (-O0, nocheck) are not for upload"


@dataclass(frozen=True)
class PackageOptions:
    build: BuildOptions
    reproducible: bool
    checks: VerifyOptions
    verify: bool
    """Whether to verify the GDB, after its packages have been checked."""


@dataclass(frozen=True, kw_only=True)
class Packaging:
    """What the pipeline builds."""

    name: str
    tree: PackagingTree
    platform: Platform
    provenance: Provenance = field(default_factory=Provenance)
    path: Path | None = None
    """The user's tree or .dsc."""
    source: SourcePackage | None = None
    """The tree's source package, if the user gave one."""
    tarballs: Mapping[str, Path] = field(default_factory=dict)
    """The orig tarballs, if they need not be looked for."""
    plan: Plan | None = None
    """Set for a recipe, whose package installs beside Debian's gdb."""
    debdiff: Path | None = None
    adds_feature: bool = False
    """The debdiff turns the feature on, so the archive's gdb must fail its test."""

    @property
    def subfolder(self) -> str:
        return "packages" if self.debdiff else "."


@dataclass(frozen=True)
class Packages:
    """A build, as delivered to the output folder."""

    builder: Builder
    source: SourcePackage
    files: Sequence[Path]
    """The .changes file, then the binary and source packages."""
    dbgapi_files: Sequence[Path]
    """The same for amd-dbgapi, if gdbproof had to build it."""
    other_architectures: tuple[ArchitectureRecord, ...] | None

    @cached_property
    def debs(self) -> list[Deb]:
        """What a user would install."""
        library = [deb for deb in installable(self.dbgapi_files) if deb.package != dbgapi.PACKAGE]
        return [*installable(self.files), *library]


def build_and_verify(workspace: Workspace, packaging: Packaging, options: PackageOptions) -> Report:
    options = _expecting(packaging.tree, options)
    if not packaging.platform.has_rocm:
        options = dataclasses.replace(options, verify=False)
    _refuse_early(workspace, packaging, options)
    with _testbed_made_meanwhile(workspace, packaging.platform, options):
        builder, dbgapi_files = _builder(workspace, packaging, options.build)
        source = _make_source_package(builder, packaging)
        files = _build_binaries(builder, source, packaging)
    packages = Packages(builder, source, files, dbgapi_files, _other_architectures(builder, packaging))
    checks = _check_packages(packages, packaging, options)
    verification = None
    if _may_install(checks):
        with meanwhile("autopkgtest", lambda: _run_autopkgtests(packages, packaging, options)) as tests:
            verification = _verify(packages, packaging, options) if options.verify else None
        checks += tests.result()
    if verification or not options.verify:  # Packages that do not install were never checked further.
        checks = [accepted(check, options.checks.selection.accept) for check in checks]
    return _report(packaging, packages, checks, verification)


def package_tree(workspace: Workspace, path: Path, name: str, options: PackageOptions) -> Report:
    """`path` is a packaging tree or a .dsc."""
    remove_packages(workspace)
    source = read_source_package(path) if is_dsc(path) else None
    with source.debian_only() if source else nullcontext(path) as folder:
        tree = read_tree(folder)
        platform = workspace.platform(options.build.suite or tree.suite)
        packaging = Packaging(name=name, tree=tree, platform=platform, path=path, source=source)
        return build_and_verify(workspace, packaging, options)


def package_recipe(workspace: Workspace, name: str, revision: str, options: PackageOptions) -> Report:
    remove_packages(workspace)
    maintainer = find_maintainer()
    plan = make_plan(workspace, load_recipe(name), options.build)
    packaging = Packaging(
        name=plan.recipe.name,
        tree=recipe_tree(workspace.cache, plan, maintainer, revision),
        platform=plan.platform,
        provenance=_recipe_provenance(plan),
        tarballs=recipe_tarballs(plan),
        plan=plan,
    )
    return build_and_verify(workspace, packaging, options)


def package_debdiff(workspace: Workspace, request: Request, path: Path, options: PackageOptions) -> Report:
    assert request.build_suite
    remove_packages(workspace)
    proposal = write_debdiff(workspace, request, path.name)
    progress.say(f"wrote {path}")
    source, origin = proposal.source, request.path
    provenance = Provenance(
        source=SourceRecord(
            version=str(proposal.tree.version),
            dsc_sha256=sha256(source.dsc) if source else None,
            path=str(origin) if origin else None,
        ),
        debdiff=DebdiffRecord(
            sha256(path), request.package, proposal.dbgapi_warning, tuple(proposal.warnings)
        ),
    )
    with proposal.patched_tree(leave_out=workspace.out) as tree:
        packaging = Packaging(
            name=path.stem,
            tree=tree,
            platform=workspace.platform(request.build_suite),
            provenance=provenance,
            tarballs=proposal.tarballs,
            debdiff=path,
            adds_feature=proposal.adds_feature,
        )
        return build_and_verify(workspace, packaging, options)


def _expecting(tree: PackagingTree, options: PackageOptions) -> PackageOptions:
    """gdb passes the feature on to gdb-multiarch, so both must have it, unless it is in that one alone."""
    if options.checks.expect or enabled_package(tree.text("debian/rules")) != "gdb-multiarch":
        return options
    return dataclasses.replace(options, checks=dataclasses.replace(options.checks, expect=("gdb-multiarch",)))


def _refuse_early(workspace: Workspace, packaging: Packaging, options: PackageOptions) -> None:
    """Refuse now what would otherwise be refused after the build."""
    check_room(workspace.outputs, packaging.tree, packaging.platform, packaging.subfolder)
    if options.verify:
        check_expectations(options.checks.expect, packaging.tree.binary_packages)
        check_gpu_first(workspace, packaging.platform, options.checks.testbed)


def _testbed_made_meanwhile(
    workspace: Workspace, platform: Platform, options: PackageOptions
) -> AbstractContextManager[object]:
    base = images.platform_image(platform, workspace.archive)
    return testbed_made_meanwhile(
        workspace, platform, options.checks.testbed if options.verify else None, base
    )


def _builder(workspace: Workspace, packaging: Packaging, options: BuildOptions) -> tuple[Builder, list[Path]]:
    """A builder whose amd-dbgapi suits this GDB, and that library's files if gdbproof had to build it."""
    tree, plan = packaging.tree, packaging.plan
    builder = Builder(workspace, packaging.platform, profile_settings(options.profile, tree), options.jobs)
    if not plan:
        return dbgapi.supply(builder, tree)
    if not plan.toolchain.dbgapi:
        with workspace.engine.container(builder.ensure_image(tree.control[0])) as container:
            plan.dbgapi_range.check(installed_dbgapi(container, plan.platform), plan.platform.suite)
    return builder, []


def _make_source_package(builder: Builder, packaging: Packaging) -> SourcePackage:
    if packaging.source:
        return packaging.source
    tarballs = packaging.tarballs or find_orig(builder.workspace, packaging.tree, packaging.platform)
    return builder.source_package(packaging.tree, tarballs)


def _build_binaries(builder: Builder, source: SourcePackage, packaging: Packaging) -> list[Path]:
    changes = builder.build(source)
    files = deliver(builder.workspace.outputs, changes, packaging.subfolder, for_upload=not packaging.plan)
    keep_within_limit(builder.workspace)
    return files


def _other_architectures(builder: Builder, packaging: Packaging) -> tuple[ArchitectureRecord, ...] | None:
    """None for a recipe or a quick build, which is never uploaded."""
    return None if packaging.plan or builder.settings.quick else survey_architectures(builder, packaging.tree)


def _check_packages(packages: Packages, packaging: Packaging, options: PackageOptions) -> list[Check]:
    builder, debs, changes = packages.builder, packages.debs, packages.files[0]
    workspace, platform, quick = builder.workspace, builder.platform, builder.settings.quick
    checks = [
        skipped("lintian", _LEFT_OUT_BY_QUICK)
        if quick
        else check_lintian(workspace, changes, platform.native)
    ]
    if platform.cross_from:
        reason = f"this needs a machine whose CPU is {platform.cpu}"
        checks += [skipped(name, reason) for name in ("install", "upgrade", "purge")]
    else:
        beside = bool(packaging.plan)
        checks += check_lifecycle(workspace, debs, platform, beside_debians_gdb=beside, install_only=quick)
        checks += [skipped(name, _LEFT_OUT_BY_QUICK) for name in ("upgrade", "purge") if quick]
    if options.reproducible:
        checks.append(check_reproducible(changes, builder.build(packages.source, again=True)))
    return checks


def _run_autopkgtests(packages: Packages, packaging: Packaging, options: PackageOptions) -> list[Check]:
    builder = packages.builder
    if packaging.plan or builder.platform.cross_from:  # A recipe's packaging has no tests.
        return []
    control, profiles = packaging.tree.tests_control, builder.settings.build_profiles
    autopkgtest = Autopkgtest(builder.workspace, builder.platform, packages.source, control, profiles)
    checks = autopkgtest.check(packages.debs, options.checks.testbed.gpu)
    return [*checks, autopkgtest.check_unpatched()] if packaging.adds_feature else checks


def _may_install(checks: Sequence[Check]) -> bool:
    return not any(check.id == "package/install" and check.status == "failed" for check in checks)


def _verify(packages: Packages, packaging: Packaging, options: PackageOptions) -> Report:
    workspace = packages.builder.workspace
    target = target_of_debs(
        workspace, packaging.name, packages.debs, packaging.platform, options.checks.expect
    )
    return verify_target(workspace, target, options.checks)


def _report(
    packaging: Packaging, packages: Packages, checks: Sequence[Check], verification: Report | None
) -> Report:
    """The package checks come before those of the GDB."""
    builder, source = packages.builder, packages.source
    version = packaging.plan.gdb_version if packaging.plan else source.version.upstream_version
    report = verification or make_report(packaging.name, gdb_version=version)
    engine, image = builder.workspace.engine, builder.image(source.fields).tag
    about = Provenance(
        suite=builder.platform.suite,
        cpu=builder.platform.cpu,
        cross_from=builder.platform.cross_from,
        profile="quick" if builder.settings.quick else "release",
        package=source.title,
        other_architectures=packages.other_architectures,
        empty_packages=tuple(
            deb.package for deb in packages.debs if deb.package in ARCHIVE_GDBS and not deb.programs
        )
        or None,
        image=ImageRecord(image, engine.image_id(image), engine.image_date(image)),
        build_environment=dict(builder.effective_settings.env),
    )
    if path := packaging.path:
        about |= Provenance(
            source=SourceRecord(version=str(source.version), dsc_sha256=source.digest, path=str(path))
        )
    files = (*filter(None, [packaging.debdiff]), *packages.files, *packages.dbgapi_files)
    return replace(
        with_checks(report, (*checks, *report.checks)),
        provenance=report.provenance | packaging.provenance | about,
        artifacts=tuple(str(file.relative_to(builder.workspace.out)) for file in files),
    )


def _recipe_provenance(plan: Plan) -> Provenance:
    """The .buildinfo file has the rest: every build dependency's version."""
    private = plan.toolchain.dbgapi
    return plan.provenance | Provenance(
        configure=shlex.join(["configure", *configure_options(plan)]),
        dbgapi=plan.dbgapi_record(private.version if private else None),
    )
