"""From a suite or a .dsc to the debdiff."""

import difflib
import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gdbproof.build.patches import Patch, read_patches
from gdbproof.deb import dbgapi
from gdbproof.deb.dbgapi import Dbgapi
from gdbproof.deb.debdiff.change import SERIES, Change, enabled_package, split_lines
from gdbproof.deb.debdiff.changelog import Upload
from gdbproof.deb.delivery import copy_out, remove_packages
from gdbproof.deb.source import SourcePackage, read_source_package
from gdbproof.deb.suite import Suite, open_suite
from gdbproof.deb.templates import changelog_date, find_maintainer
from gdbproof.deb.tree import TEXT_LIMIT, PackagingTree, read_tree
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.recipe import load_recipe, recipe_names, version_key
from gdbproof.report.files import REPORT_FILES
from gdbproof.support import progress
from gdbproof.support.files import read_bytes, sha256
from gdbproof.support.machine import LocalMachine
from gdbproof.workspace import Workspace

OLDEST_GDB = 16
_EDITED = (
    *(f"debian/{name}" for name in ("changelog", "control", "control.in", "rules", "patches/series")),
    *(f"debian/tests/{name}" for name in ("control", "amdgpu-support", "amdgpu-kernel")),
)
_PATCH = ("patch", "--strip=1", "--fuzz=0", "--force")  # dpkg-source allows no fuzz either.


@dataclass(frozen=True)
class Request:
    dsc: Path | None
    platform: Platform | None
    """Where the source comes from, or what the .dsc is meant for."""
    source_version: str | None
    package: str
    build_platform: Platform | None = None
    """Where the packages will be built, if they will be."""


@dataclass(frozen=True)
class _Archive:
    """What the archive has to say about the change."""

    dbgapi: Dbgapi
    upload: Upload
    migration_warning: str | None = None


@dataclass(frozen=True)
class Proposal:
    request: Request
    source: SourcePackage
    dbgapi: Dbgapi
    migration_warning: str | None
    misfits: Sequence[str]
    """The patches that this version needs, but that do not apply to this source."""
    before: Mapping[str, str]
    edited: Mapping[str, str]
    """The new text of each file that changes."""

    @property
    def debdiff(self) -> str:
        """In the form that debdiff(1) gives; it applies with patch -p1."""
        lines = []
        for name, text in self.edited.items():
            path = f"gdb-{self.source.version.upstream_version}/{name}"
            lines.append(f"diff -Nru {path} {path}\n")
            lines += difflib.unified_diff(
                split_lines(self.before.get(name, "")), split_lines(text), path, path
            )
        return "".join(
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
        )

    @property
    def added_lines(self) -> int:
        return self.debdiff.count("\n+") - len(self.edited)

    @property
    def adds_feature(self) -> bool:
        return "debian/rules" in self.edited

    @property
    def dbgapi_warning(self) -> str | None:
        if self.dbgapi.is_new_enough:
            return None
        if not (platform := self.request.platform or self.request.build_platform):
            return (
                f"{self.source.title} needs {dbgapi.PACKAGE} {dbgapi.MINIMUM.rstrip('~')} or later, which "
                "trixie does not have; --suite checks the suite that you will build in"
            )
        return (
            f"{self.dbgapi.shortfall(self.source.title, platform.suite)}, so the patched package "
            "will not build there as it is. Upload a newer rocdbgapi first, or make the change in sid. "
            "--build packages a new enough amd-dbgapi, and builds with that."
        )

    @property
    def warnings(self) -> list[str]:
        warnings = [each for each in (self.dbgapi_warning, self.migration_warning) if each]
        if self.misfits:
            warnings.append(
                f"left out, as they do not apply to {self.source.title}: {', '.join(self.misfits)}. "
                "`gdbproof package` shows whether it has those faults"
            )
        built = self.request.build_platform and self.request.build_platform.cpu
        if self.adds_feature and (others := [each for each in self.dbgapi.architectures if each != built]):
            warnings.append(
                f"the change enables the feature on {', '.join(others)}, but this run builds nothing there"
            )
        return warnings

    @contextmanager
    def patched_tree(self) -> Iterator[PackagingTree]:
        """debian/ with the debdiff applied by patch, as the maintainer will apply it."""
        with self.source.debian_only() as folder:
            folder.with_name("debdiff").write_bytes(self.debdiff.encode())
            if not (result := LocalMachine().run([*_PATCH, "--input=../debdiff"], cwd=str(folder))).ok:
                message = f"the debdiff does not apply to {self.source.title}: {result.output.strip()}"
                raise BadInput(message, hint="the files that it changes must be regular files")
            yield read_tree(folder)


def write_debdiff(workspace: Workspace, request: Request, name: str) -> Proposal:
    """Write the file `name`. An earlier debdiff's reports and packages go, unless this one is the same."""
    outputs, path = workspace.outputs, workspace.out / name
    earlier = outputs.is_ours(name) and sha256(path)
    outputs.remove(glob.escape(name))
    try:
        proposal = _propose(workspace, request)
        outputs.write(name, proposal.debdiff)
    finally:
        if not (outputs.is_ours(name) and earlier == sha256(path)):
            outputs.remove(*REPORT_FILES, "transcripts/*")
            remove_packages(workspace)
    for warning in proposal.warnings:
        progress.warn(warning)
    return proposal


def _propose(workspace: Workspace, request: Request) -> Proposal:
    source = read_source_package(request.dsc) if request.dsc else None
    author = find_maintainer()
    archive = _Archive(Dbgapi(), Upload())
    if platform := request.platform or request.build_platform:
        with open_suite(workspace, platform) as suite:
            archive = _ask_archive(suite) if request.platform else _Archive(dbgapi.ask_suite(suite), Upload())
            if not source:
                dsc = suite.source_package(workspace.cache, "gdb", request.source_version)
                copy_out(workspace.outputs, sorted(dsc.parent.glob("gdb_*")), "original")
                source = read_source_package(workspace.out / "original" / dsc.name)
    assert source
    _require_gdb(source)
    patches = recipe_patches(_major(source))
    with source.unpacked(patched=True) as folder:
        files = _read_packaging(read_tree(folder), patches)
        fixes, misfits = _missing(patches, folder, files.get(SERIES, ""))
    if (enabled := enabled_package(files["debian/rules"])) and enabled != request.package:
        raise BadInput(
            f"{source.title} already turns the feature on, but in {enabled}",
            hint=f"pass --in {enabled}, or start from the source package without the change",
        )
    undated = Change(request.package, archive.dbgapi.architectures, fixes, archive.upload, author, "DATE")
    change = replace(undated, date=changelog_date(workspace.cache, undated.apply(files)))
    edited = {name: text for name, text in change.apply(files).items() if text != files.get(name)}
    return Proposal(request, source, archive.dbgapi, archive.migration_warning, misfits, files, edited)


def _ask_archive(suite: Suite) -> _Archive:
    name, in_suite = suite.platform.suite, dbgapi.ask_suite(suite)
    if stable := suite.stable_release():
        codename, number = stable
        _, backports, sloppy = name.partition("-backports")
        return _Archive(in_suite, Upload(f"{codename}{backports}{sloppy}", number))
    if name == "experimental":
        return _Archive(in_suite, Upload(name))
    return _Archive(in_suite, Upload("unstable"), _migration_warning(suite))


def _migration_warning(suite: Suite) -> str | None:
    try:
        in_testing = Dbgapi(suite.version_in_testing(dbgapi.PACKAGE))
    except NotReady:
        return "apt cannot read testing, so it is not known whether the change blocks gdb's migration"
    if in_testing.is_new_enough:
        return None
    return f"the change would block migration to testing: {in_testing.shortfall('gdb', 'testing')}"


def _require_gdb(source: SourcePackage) -> None:
    hint = "name a suite, such as sid, or the .dsc of Debian's gdb"
    if source.name != "gdb":
        raise BadInput(f"{source.dsc} is the source of {source.name}, not of gdb", hint=hint)
    if source.fields.get("Format") != "3.0 (quilt)":
        raise BadInput(f"{source.dsc} is not in the format 3.0 (quilt), as Debian's gdb is", hint=hint)
    if _major(source) < OLDEST_GDB:
        raise BadInput(
            f"{source.title} is too old: the debdiff is for the packaging of GDB {OLDEST_GDB} and later",
            hint="name trixie or a later suite; `gdbproof package gdb-15` packages GDB 15 beside Debian's",
        )


def _major(source: SourcePackage) -> int:
    return version_key(source.version.upstream_version or "")[0]


def recipe_patches(major: int) -> tuple[Patch, ...]:
    """Those of this GDB's recipe. A GDB that is newer than every recipe gets those of the newest."""
    majors = [int(found[1]) for name in recipe_names() if (found := re.fullmatch(r"gdb-(\d+)", name))]
    recipe = load_recipe(f"gdb-{max(each for each in majors if each <= major)}")
    return read_patches(map(Path, recipe.patches))


def _missing(patches: Sequence[Patch], source: Path, series: str) -> tuple[tuple[Patch, ...], list[str]]:
    """The patches that the scratch copy `source` lacks, and the names of those that do not apply to it."""

    def applies(patch: Patch, *options: str) -> bool:
        source.with_name("fix.patch").write_bytes(patch.content)
        return LocalMachine().run([*_PATCH, "--input=../fix.patch", *options], cwd=str(source)).ok

    listed = {Path(name).name for name in re.findall(r"^[ \t]*([^#\s]\S*)", series, re.MULTILINE)}
    missing, misfits = [], []
    for patch in patches:
        # Upstream or another patch of the series may have the same change.
        if patch.name in listed or applies(patch, "--dry-run", "--reverse"):
            continue
        if applies(patch, "--dry-run") and applies(patch):
            missing.append(patch)
        else:
            misfits.append(patch.name)
    return tuple(missing), misfits


def _read_packaging(tree: PackagingTree, patches: Sequence[Patch]) -> dict[str, str]:
    """The files that a debdiff may change."""
    texts = {}
    for name in (*_EDITED, *(f"debian/patches/{patch.name}" for patch in patches)):
        if (path := tree.folder / name).is_file():
            try:
                texts[name] = read_bytes(path, "packaging file", TEXT_LIMIT).decode()
            except UnicodeDecodeError as error:
                raise BadInput(f"{name} is not UTF-8", hint="convert it, as Debian Policy asks") from error
    return texts
