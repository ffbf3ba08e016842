"""amd-dbgapi in a suite, and packages of a newer one where the suite's is too old for GDB."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import msgspec
from debian.deb822 import Deb822
from debian.debian_support import Version

from gdbproof import sources
from gdbproof.containers import images
from gdbproof.deb.builder import Builder
from gdbproof.deb.delivery import deliver
from gdbproof.deb.suite import Suite, open_suite
from gdbproof.deb.templates import packaging_tree, render_dated
from gdbproof.deb.tree import PackagingTree
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import ROCM_CPUS, Platform
from gdbproof.recipe import DbgapiRecipe, dbgapi_names, load_dbgapi, version_key
from gdbproof.support import progress
from gdbproof.support.debfile import BUILD_DEPENDS, installable, related_packages
from gdbproof.workspace import Workspace

PACKAGE = "amd-dbgapi-dev"
LIBRARY = "librocm-dbgapi0"
# GDB 16 to 18 need API 0.75. Debian numbers the package by ROCm's release, and that is 6.2.
MINIMUM = "6.2~"
FIRST_GDB_THAT_NEEDS_IT = "16~"
ARCHITECTURES = tuple(ROCM_CPUS)


@dataclass(frozen=True)
class Dbgapi:
    """amd-dbgapi as a suite has it."""

    version: str | None = None
    architectures: tuple[str, ...] = ARCHITECTURES
    migration_warning: str | None = None
    """Set if an upload to this suite that builds with it may not reach testing."""

    @property
    def is_new_enough(self) -> bool:
        return self.version is not None and Version(self.version) >= Version(MINIMUM)

    def shortfall(self, gdb: str, suite: str) -> str:
        return (
            f"{gdb} needs {PACKAGE} {MINIMUM.rstrip('~')} or later, and {suite} has {self.version or 'none'}"
        )


def dbgapi_in(suite: Suite) -> Dbgapi:
    newest = max(
        suite.records("showsrc", PACKAGE), key=lambda each: Version(each["Version"]), default=Deb822()
    )
    listed = tuple(newest.get("Architecture", "any").split())
    # A wildcard does not say where the library has really been built.
    named = not any("any" in word or word == "all" for word in listed)
    warning = _migration_warning(suite) if suite.platform.suite in ("sid", "unstable") else None
    return Dbgapi(suite.binary_version(PACKAGE), listed if named else ARCHITECTURES, warning)


def added_bytes(suite: Suite) -> int | None:
    """What the library and its dependencies add to an installation of the suite's gdb."""
    added = suite.installed_bytes("gdb", LIBRARY) - suite.installed_bytes("gdb")
    return added if added > 0 else None


def _migration_warning(suite: Suite) -> str | None:
    try:
        in_testing = Dbgapi(suite.other("testing").binary_version(PACKAGE))
    except (BadInput, NotReady):
        return "apt cannot read testing, so it is not known whether amd-dbgapi blocks gdb's migration"
    if in_testing.is_new_enough:
        return None
    return (
        f"an upload to unstable could not migrate to testing: {in_testing.shortfall('gdb', 'testing')}. "
        "Until rocdbgapi migrates, upload to experimental: --suite experimental"
    )


def _cached_dbgapi_in(workspace: Workspace, platform: Platform) -> Dbgapi:
    def look_up(entry: Path) -> None:
        with open_suite(workspace, platform) as suite:
            (entry / "dbgapi.json").write_bytes(msgspec.json.encode(dbgapi_in(suite)))

    image = images.upgraded(workspace, platform, images.platform_image(platform, workspace.archive))
    inputs = {"archive": image.tag, "day": str(date.today())}  # testing can change while the suite does not.
    entry = workspace.cache.get("suite-dbgapi", f"{platform.suite}'s version of amd-dbgapi", inputs, look_up)
    return msgspec.json.decode((entry / "dbgapi.json").read_bytes(), type=Dbgapi)


def supply(builder: Builder, tree: PackagingTree) -> tuple[Builder, list[Path]]:
    """Where the suite's amd-dbgapi is too old: a builder with a newer one, and its files in dbgapi/."""
    asks = builder.platform.has_rocm and PACKAGE in related_packages(tree.control[0], *BUILD_DEPENDS)
    if not asks or Version(tree.version.upstream_version) < Version(FIRST_GDB_THAT_NEEDS_IT):
        return builder, []
    in_suite = _cached_dbgapi_in(builder.workspace, builder.platform.native)
    if in_suite.migration_warning:
        progress.warn(in_suite.migration_warning)
    if in_suite.is_new_enough:
        return builder, []
    progress.warn(
        f"{in_suite.shortfall(tree.title, builder.platform.suite)}. gdbproof supplies "
        f"{_oldest_recipe().name}, but an upload will not build there until rocdbgapi is updated"
    )
    workspace, for_gdb = builder.workspace, replace(builder, own_dependency=PACKAGE)
    with images.made_meanwhile(workspace, for_gdb.image(tree.control[0]), shared=builder.tools_image):
        files = deliver(workspace.outputs, _build(builder), "dbgapi")
    return replace(for_gdb, own_packages=[deb.path for deb in installable(files)]), files


def _build(builder: Builder) -> Path:
    """The .changes file of the oldest amd-dbgapi that has a recipe, under Debian's package names."""
    workspace = builder.workspace
    recipe = _oldest_recipe()
    tarball = sources.from_origins(workspace, recipe.name, recipe.origins, builder.platform.suite).tarball
    name, _, release = recipe.name.rpartition("-")
    # The version sorts below any that Debian will give this release.
    files = render_dated(workspace.cache, "dbgapi", version=f"{release}-0local1")
    tarballs = {f"{name}_{release}.orig.tar{tarball.suffix}": tarball}
    return builder.build(builder.source_package(packaging_tree(workspace.cache, files), tarballs))


def _oldest_recipe() -> DbgapiRecipe:
    """The oldest fits every GDB from 16 on, and needs the least of the suite's own ROCm."""
    return min(map(load_dbgapi, dbgapi_names()), key=lambda each: version_key(each.version))
