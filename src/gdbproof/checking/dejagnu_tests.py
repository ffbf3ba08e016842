"""GDB's own tests, taken from the source and patches that the GDB was built from."""

import re
import shutil
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from gdbproof import sources
from gdbproof.build.artifact import TOP, Artifact
from gdbproof.build.patches import PATCH_LIMIT, Patch, digests
from gdbproof.cache import Cache
from gdbproof.checking.session import DejagnuTest
from gdbproof.deb.source import gdb_source
from gdbproof.errors import BadInput, NotReady, suggest
from gdbproof.provenance import PatchRecord
from gdbproof.recipe import GitOrigin, GnuOrigin, Origin, load_recipe, recipe_names
from gdbproof.sources import origins
from gdbproof.support import localtools, progress
from gdbproof.support.machine import LocalMachine
from gdbproof.testbed.packages import PackagesTarget
from gdbproof.testbed.targets import ArtifactTarget, Target
from gdbproof.workspace import Workspace

NAMED_LISTS = {
    # TESTS_NON_FLAKY in debian/rules of Debian's gdb, 16.3-1 to 18.1-3.
    "debian": (
        "gdb.base/break-always.exp",
        "gdb.base/break-caller-line.exp",
        "gdb.base/break-entry.exp",
        "gdb.base/break.exp",
        "gdb.base/break-fun-addr.exp",
        "gdb.base/break-idempotent.exp",
        "gdb.base/break-include.exp",
        "gdb.base/break-inline.exp",
        "gdb.base/break-main-file-remove-fail.exp",
        "gdb.base/break-on-linker-gcd-function.exp",
        "gdb.base/breakpoint-in-ro-region.exp",
        "gdb.base/breakpoint-shadow.exp",
        "gdb.base/break-probes.exp",
        "gdb.gdb/unittest.exp",
        "gdb.server/unittest.exp",
    )
}
_TARBALL, _INDEX = "testsuite.tar.gz", "tests.json"
# The option of build_executable that asks for hipcc, as in {debug hip}.
_COMPILES_HIP = re.compile(rb"^[^#\n]*[{\s]hip[\s}\]]", re.MULTILINE)


@dataclass(frozen=True)
class Testsuite:
    tarball: Path
    """It holds gdb/ and include/, as tests reach outside gdb/testsuite."""
    tests: Sequence[DejagnuTest]

    def select(self, patterns: Sequence[str]) -> list[DejagnuTest]:
        chosen: set[DejagnuTest] = set()
        for pattern in patterns:
            globs = NAMED_LISTS.get(pattern) or _globs(pattern)
            matching = {test for test in self.tests if any(fnmatchcase(test.path, each) for each in globs)}
            if not matching:
                raise BadInput(f"--dejagnu {pattern} matches none of GDB's tests", hint=self._hint(pattern))
            chosen |= matching
        return [test for test in self.tests if test in chosen]

    def _hint(self, pattern: str) -> str:
        names = {
            *NAMED_LISTS,
            *(name for test in self.tests for name in (test.path, test.path.split("/")[0])),
        }
        close = suggest(pattern[:200], names)
        advice = "name a folder (gdb.rocm), a test (gdb.base/break.exp), a glob, or the list `debian`"
        return f"{close} Otherwise {advice}" if close.endswith("?") else advice


def _globs(pattern: str) -> tuple[str, ...]:
    name = pattern.removeprefix("./").removeprefix("gdb/").removeprefix("testsuite/").rstrip("/")
    return name, f"{name}.exp", f"{name}/*", f"*/{name}", f"*/{name}.exp"


def no_source(what: str) -> BadInput:
    return BadInput(
        f"--dejagnu takes GDB's tests from its source, and {what} has none",
        hint="verify a recipe, an artifact, packages or apt:SUITE",
    )


def tests_of(workspace: Workspace, target: Target) -> Testsuite:
    if isinstance(target, ArtifactTarget):
        return artifact_testsuite(workspace, target.artifact)
    if isinstance(target, PackagesTarget):
        return load_testsuite(workspace.cache, _packages_source(workspace, target), [])
    raise no_source(target.name)


def _packages_source(workspace: Workspace, target: PackagesTarget) -> sources.Source:
    """From the .dsc beside the package that has the GDB, or else from the suite's archive."""
    deb = next((each for each in target.debs if target.gdbs[0].path in each.programs), None)
    if not deb:
        return gdb_source(workspace, target.platform)
    # The field names a version only if it differs from the package's, as in "gdb (16.3-1)".
    name, _, own_version = deb.control.get("Source", deb.package).partition(" ")
    version = own_version.strip("( )") or deb.version
    dsc = deb.path.with_name(f"{name}_{version.rpartition(':')[2]}.dsc")
    if dsc.is_file():
        return gdb_source(workspace, dsc)
    if name != "gdb":
        hint = f"put {dsc.name} and its tarballs beside it"
        raise BadInput(f"--dejagnu needs the source of {deb.path}", hint=hint)
    return gdb_source(workspace, target.platform, version)


def artifact_testsuite(workspace: Workspace, artifact: Artifact) -> Testsuite:
    patches = [_patch_in_artifact(artifact, record) for record in artifact.provenance.patches or ()]
    return load_testsuite(workspace.cache, _fetch_source(workspace, artifact), patches)


def load_testsuite(cache: Cache, source: sources.Source, patches: Sequence[Patch]) -> Testsuite:
    def make(entry: Path) -> None:
        with progress.step("taking GDB's tests from its source"):
            _extract(source, patches, entry)

    index_format = " ".join(DejagnuTest.__struct_fields__)
    inputs = {"source": source.digest, "patches": digests(patches), "index": index_format}
    entry = cache.get("testsuite", "GDB's tests", inputs, make)
    return Testsuite(
        entry / _TARBALL, msgspec.json.decode((entry / _INDEX).read_bytes(), type=list[DejagnuTest])
    )


def _patch_in_artifact(artifact: Artifact, record: PatchRecord) -> Patch:
    with tarfile.open(artifact.path) as tar:
        for member in tar:
            if member.name == f"{TOP}/share/patches/{record.sha256}.patch" and member.isfile():
                content = tar.extractfile(member)
                assert content
                return Patch(record.name, content.read(PATCH_LIMIT))
    raise BadInput(
        f"{artifact.path} was built with {record.name}, but does not contain it",
        hint="build it again, or leave out --dejagnu",
    )


def _fetch_source(workspace: Workspace, artifact: Artifact) -> sources.Source:
    """The artifact's source, from the cache or its origin. The build may have run on another machine."""
    origin = artifact.provenance.source
    if not (origin and origin.url):
        raise no_source(str(artifact.path))
    if origin.sha256:
        shipped = (each for name in recipe_names() for each in load_recipe(name).origins)
        same: list[Origin] = [
            each for each in shipped if not isinstance(each, GitOrigin) and each.sha256 == origin.sha256
        ]
        candidates = same or [GnuOrigin(origin.url, origin.sha256)]
        return sources.from_origins(workspace, "the artifact's source", candidates, artifact.needs.suite)
    if not origin.commit:
        raise no_source(str(artifact.path))
    digest = f"git:{origin.commit}"
    if folder := workspace.cache.find(origins.KIND, {"commit": origin.commit}):
        return sources.Source(folder / "source.tar.gz", digest, {})
    folder = workspace.cache.find(origins.KIND, {"url": origin.url, "tag": origin.ref or ""})
    if folder and (tagged := sources.Source.read(folder)).digest == digest:
        return tagged
    return sources.from_git(workspace.cache, origin.url, origin.commit)


def _extract(source: sources.Source, patches: Sequence[Patch], entry: Path) -> None:
    tree = entry / "tree"
    tree.mkdir()

    def run(*argv: str) -> None:
        result = LocalMachine().run(argv, cwd=str(tree))
        if not result.ok:
            message = f"cannot take GDB's tests from its source: {result.output.strip()[-400:]}"
            raise NotReady(message, hint="check the disk that holds the cache")

    localtools.require({"xz": "xz-utils"} | ({"patch": "patch"} if patches else {}), "to unpack GDB's tests")
    run("tar", "-xf", str(source.tarball), "--strip-components=1", "--no-same-owner")
    for patch in patches:
        (entry / "patch").write_bytes(patch.content)
        run("patch", "--strip=1", "--forward", "--batch", "--no-backup-if-mismatch", "--input=../patch")
        (entry / "patch").unlink()
    tests = [_describe(path) for path in sorted((tree / "gdb/testsuite").glob("gdb.*/*.exp"))]
    (entry / _INDEX).write_bytes(msgspec.json.encode(tests))
    folders = [name for name in ("gdb", "include") if (tree / name).is_dir()]
    run("tar", "--use-compress-program=gzip -1", "-cf", str(entry / _TARBALL), *folders)
    shutil.rmtree(tree)


def _describe(test: Path) -> DejagnuTest:
    text = test.read_bytes()
    return DejagnuTest(
        f"{test.parent.name}/{test.name}",
        # Some of gdb.rocm only try a setting on a C program.
        needs_gpu=test.parent.name == "gdb.rocm" and bool(_COMPILES_HIP.search(text)),
        needs_personality=b"disable-randomization on" in text,
    )
