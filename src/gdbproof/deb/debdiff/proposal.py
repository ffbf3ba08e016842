"""From a suite, a .dsc or a tree to the debdiff."""

import difflib
import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from debian.debian_support import Version

from gdbproof.build.patches import Patch, read_patches
from gdbproof.deb import dbgapi
from gdbproof.deb.dbgapi import Dbgapi
from gdbproof.deb.debdiff.change import README, SERIES, Change, enabled_package, split_lines
from gdbproof.deb.debdiff.changelog import Upload
from gdbproof.deb.delivery import copy_out, remove_packages
from gdbproof.deb.source import SourcePackage, read_source_package, source_failure
from gdbproof.deb.suite import Suite, open_suite
from gdbproof.deb.templates import changelog_date, find_maintainer
from gdbproof.deb.tree import TEXT_LIMIT, PackagingTree, find_orig, is_dsc, read_tree
from gdbproof.errors import BadInput
from gdbproof.recipe import load_recipe, recipe_names, version_key
from gdbproof.report.files import REPORT_FILES
from gdbproof.support import localtools, progress
from gdbproof.support.files import read_bytes, sha256
from gdbproof.support.machine import LocalMachine
from gdbproof.workspace import Workspace

OLDEST_GDB = 16
_EDITED = (
    *(f"debian/{name}" for name in ("changelog", "control", "control.in", "rules")),
    *(SERIES, README),
    *(f"debian/tests/{name}" for name in ("control", "amdgpu-support", "amdgpu-kernel")),
)
_PATCH = ("patch", "--strip=1", "--fuzz=0", "--force")  # dpkg-source allows no fuzz either.


@dataclass(frozen=True)
class Request:
    path: Path | None
    """The user's tree or .dsc. With neither, the suite's gdb is fetched."""
    suite: str | None
    """What the upload is for. A .dsc need not say."""
    source_version: str | None
    package: str
    team: bool = False
    unreleased: bool = False
    build_suite: str | None = None
    """Where the packages will be built, if they will be."""


@dataclass(frozen=True)
class Proposal:
    request: Request
    tree: PackagingTree
    """Without the change. For a source package, its folder is gone."""
    source: SourcePackage | None
    tarballs: Mapping[str, Path]
    """The orig tarballs."""
    dbgapi: Dbgapi
    built_on: str | None
    """The CPU that this run builds for, if it builds."""
    rejected: Sequence[str]
    """The patches that this version needs, but that do not apply to this source."""
    before: Mapping[str, str]
    edited: Mapping[str, str]
    """The new text of each file that changes."""

    @property
    def debdiff(self) -> str:
        """In the form that debdiff(1) gives; it applies with patch -p1."""
        lines = []
        for name, text in self.edited.items():
            path = f"gdb-{self.tree.version.upstream_version}/{name}"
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
        if not (suite := self.request.suite or self.request.build_suite):
            return (
                f"{self.tree.title} needs {dbgapi.PACKAGE} {dbgapi.MINIMUM.rstrip('~')} or later, which "
                "trixie does not have; --suite checks the suite that you will build in"
            )
        return (
            f"{self.dbgapi.shortfall(self.tree.title, suite)}, so the patched package "
            "will not build there as it is. Upload a newer rocdbgapi first, or make the change in sid"
        )

    @property
    def warnings(self) -> list[str]:
        warnings = [each for each in (self.dbgapi_warning, self.dbgapi.migration_warning) if each]
        if self.rejected:
            warnings.append(
                f"left out, as they do not apply to {self.tree.title}: {', '.join(self.rejected)}. "
                "`gdbproof package` shows whether it has those faults"
            )
        others = [each for each in self.dbgapi.architectures if each != self.built_on]
        if self.adds_feature and others:
            warnings.append(
                f"the change enables the feature on {', '.join(others)}, but this run builds nothing there"
            )
        return warnings

    @contextmanager
    def patched_tree(self, leave_out: Path) -> Iterator[PackagingTree]:
        """A copy of the packaging with the debdiff applied by patch, as the maintainer will apply it."""
        with self.source.debian_only() if self.source else self.tree.copied({}, leave_out) as folder:
            folder.with_name("debdiff").write_bytes(self.debdiff.encode())
            if not (result := LocalMachine().run([*_PATCH, "--input=../debdiff"], cwd=str(folder))).ok:
                message = f"the debdiff does not apply to {self.tree.title}: {result.output.strip()}"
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
            outputs.remove(*REPORT_FILES, "transcripts/*", "reproduce/*")
            remove_packages(workspace)
    for warning in proposal.warnings:
        progress.warn(warning)
    return proposal


def _propose(workspace: Workspace, request: Request) -> Proposal:
    path, author = request.path, find_maintainer()
    source = read_source_package(path) if path and is_dsc(path) else None
    in_suite, upload, added_bytes = Dbgapi(), Upload(), None
    if name := request.suite or request.build_suite:
        with open_suite(workspace, workspace.platform(name)) as suite:
            in_suite, added_bytes = dbgapi.dbgapi_in(suite), dbgapi.added_bytes(suite)
            upload = _upload_to(suite) if request.suite else upload
            if not path:
                dsc = suite.source_package(workspace.cache, "gdb", request.source_version)
                copy_out(workspace.outputs, sorted(dsc.parent.glob("gdb_*")), "original")
                source = read_source_package(workspace.out / "original" / dsc.name)
    with _patched_source(workspace, request, source) as (tree, tarballs, folder):
        patches = recipe_patches(_major(source.version if source else tree.version))
        files = _read_packaging(tree, patches)
        fixes, rejected = _missing(patches, folder, files.get(SERIES, ""))
    if (enabled := enabled_package(files["debian/rules"])) and enabled != request.package:
        raise BadInput(
            f"{tree.title} already turns the feature on, but in {enabled}",
            hint=f"pass --in {enabled}, or start from the packaging without the change",
        )
    upload = replace(upload, team=request.team, unreleased=request.unreleased)
    undated = Change(request.package, in_suite.architectures, added_bytes, fixes, upload, author, "DATE")
    change = replace(undated, date=changelog_date(workspace.cache, undated.apply(files)))
    edited = {name: text for name, text in change.apply(files).items() if text != files.get(name)}
    built_on = workspace.platform(request.build_suite).cpu if request.build_suite else None
    return Proposal(request, tree, source, tarballs, in_suite, built_on, rejected, files, edited)


@contextmanager
def _patched_source(
    workspace: Workspace, request: Request, source: SourcePackage | None
) -> Iterator[tuple[PackagingTree, Mapping[str, Path], Path]]:
    """The packaging, its orig tarballs, and a scratch copy of GDB's source with the series applied."""
    if source:
        _require_gdb(source.dsc, source.name, source.version, source.fields.get("Format", ""))
        with source.unpacked(patched=True) as folder:
            yield read_tree(folder), source.orig_tarballs, folder
        return
    assert request.path
    assert request.suite
    tree = read_tree(request.path)
    _require_gdb(request.path, tree.name, tree.version, tree.format)
    localtools.require({"dpkg-source": "dpkg-dev"}, "to apply the tree's patches")
    tarballs = find_orig(workspace, tree, workspace.platform(request.suite))
    with tree.copied(tarballs, leave_out=workspace.out) as folder:
        result = LocalMachine().run(["dpkg-source", "--before-build", str(folder)], env={"LC_ALL": "C.UTF-8"})
        if not result.ok:
            raise source_failure(f"dpkg-source refuses {request.path}", result.output)
        yield tree, tarballs, folder


def _upload_to(suite: Suite) -> Upload:
    name = suite.platform.suite
    if stable := suite.stable_release():
        codename, number = stable
        _, backports, sloppy = name.partition("-backports")
        return Upload(f"{codename}{backports}{sloppy}", number)
    return Upload(name if name == "experimental" else "unstable")


def _require_gdb(path: Path, name: str, version: Version, source_format: str) -> None:
    hint = "name a suite, such as sid, or the tree or .dsc of Debian's gdb"
    if name != "gdb":
        raise BadInput(f"{path} is the source of {name}, not of gdb", hint=hint)
    if source_format != "3.0 (quilt)":
        raise BadInput(f"{path} is not in the format 3.0 (quilt), as Debian's gdb is", hint=hint)
    if _major(version) < OLDEST_GDB:
        raise BadInput(
            f"gdb {version} is too old: the debdiff is for the packaging of GDB {OLDEST_GDB} and later",
            hint="name trixie or a later suite; `gdbproof package gdb-15` packages GDB 15 beside Debian's",
        )


def _major(version: Version) -> int:
    return version_key(version.upstream_version or "")[0]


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
    missing, rejected = [], []
    for patch in patches:
        # Upstream or another patch of the series may have the same change.
        if patch.name in listed or applies(patch, "--dry-run", "--reverse"):
            continue
        if applies(patch, "--dry-run") and applies(patch):
            missing.append(patch)
        else:
            rejected.append(patch.name)
    return tuple(missing), rejected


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
