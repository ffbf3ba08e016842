"""A packaging tree: a folder with debian/, with or without upstream's source. It is only ever read.

Its orig tarballs are found beside it, in pristine-tar, or in the archive.
"""

import hashlib
import os
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import chain, filterfalse
from pathlib import Path

from debian.changelog import Changelog, ChangelogParseError
from debian.deb822 import Deb822
from debian.debian_support import Version

from gdbproof import sources
from gdbproof.deb.source import DSC_LIMIT, PACKAGE_NAME, source_failure
from gdbproof.deb.suite import open_suite
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.recipe import DebianOrigin, load_recipe, recipe_names
from gdbproof.support import localtools, progress
from gdbproof.support.files import GIB, MIB, check_file, human_size, read_text
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import LocalMachine
from gdbproof.workspace import Workspace

UNPACK_TREE = Path(__file__).with_name("unpack-tree.sh")
TEXT_LIMIT = 4 * MIB
TREE_LIMIT = 8 * GIB
# Left out at the top of a tree.
_NOT_SOURCE = (".git", "out")
_CACHE_KIND = "orig"
Tarballs = dict[str, Path]
"""By Debian's names: NAME_VERSION.orig.tar.xz, NAME_VERSION.orig-PART.tar.gz, and their signatures."""


@dataclass(frozen=True)
class PackagingTree:
    folder: Path
    name: str
    version: Version
    timestamp: int
    """Of the changelog's top entry."""
    distributions: Sequence[str]
    """Those of the changelog's entries, the newest first."""
    control: Sequence[Deb822]
    """The paragraphs of debian/control, the source's first."""

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def binary_packages(self) -> list[str]:
        return [each["Package"] for each in self.control[1:] if "Package" in each]

    @property
    def format(self) -> str:
        return self.text("debian/source/format").strip() or "1.0"

    @property
    def tests_control(self) -> str:
        return self.text("debian/tests/control")

    @property
    def is_native(self) -> bool:
        return not self.version.debian_revision

    @property
    def suite(self) -> str:
        """The suite of the newest entry that names one, as `dch --release` would choose it."""
        named = next((each for each in self.distributions if each != "UNRELEASED"), "unstable")
        return "sid" if named == "unstable" else named.removesuffix("-security")

    def text(self, name: str) -> str:
        """Empty if there is no such file."""
        return read_text(self.folder / name, name, TEXT_LIMIT) if (self.folder / name).exists() else ""

    def write_tar(self, destination: Path, leave_out: Path) -> dict[str, str]:
        """Write a reproducible tarball of the tree. Returns the checksums of "patches" and of "the rest"."""
        members = list(self._paths(self.folder, leave_out.resolve()))
        if sum(path.lstat().st_size for path in members) > TREE_LIMIT:
            raise BadInput(
                f"{self.folder} holds more than {human_size(TREE_LIMIT)}, the limit for a tree",
                hint="remove what earlier builds left in it: debian/rules clean",
            )
        names = [str(path.relative_to(self.folder)) for path in members]
        parts = {"the rest": filterfalse(is_in_patches, names), "patches": filter(is_in_patches, names)}
        checksums = {}
        with destination.open("w+b") as file, tarfile.TarFile(None, "w", file, tarfile.GNU_FORMAT) as tar:
            for part, its_names in parts.items():
                start = file.tell()
                for name in its_names:
                    self._add(tar, name)
                file.seek(start)
                checksums[part] = hashlib.file_digest(file, "sha256").hexdigest()
        return checksums

    @contextmanager
    def copied(self, tarballs: Mapping[str, Path], leave_out: Path) -> Iterator[Path]:
        """A temporary copy on this machine, laid over the source in the orig tarballs, if any are given."""
        with tempfile.TemporaryDirectory(prefix="gdbproof-") as scratch:
            with progress.step(f"copying the tree of {self.title}"):
                self.write_tar(Path(scratch, "tree.tar"), leave_out)
                LocalMachine().put(scratch, tarballs)
                result = LocalMachine().run(["sh", str(UNPACK_TREE), "tree"], cwd=scratch)
            if not result.ok:
                raise source_failure("cannot unpack the orig tarball", result.output)
            yield Path(scratch, "tree")

    def _paths(self, folder: Path, leave_out: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path == leave_out or (folder == self.folder and path.name in _NOT_SOURCE):
                continue
            # debian itself may be a link to a checkout elsewhere.
            if path.is_dir() and (path == self.folder / "debian" or not path.is_symlink()):
                yield from chain([path], self._paths(path, leave_out))
            elif path.is_symlink() or path.is_file():
                yield path

    def _add(self, tar: tarfile.TarFile, name: str) -> None:
        member, path = tarfile.TarInfo(name), self.folder / name
        status = path.lstat()
        member.mode = 0o755 if status.st_mode & 0o100 else 0o644
        # make must still see that control.in was edited after control was generated from it.
        is_edited = member.name == "debian/control.in" and _is_newer(path, path.with_name("control"))
        member.mtime = self.timestamp + is_edited
        if path.is_symlink() and member.name != "debian":
            member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
            tar.addfile(member)
        elif path.is_dir():
            member.type = tarfile.DIRTYPE
            tar.addfile(member)
        else:
            member.size = status.st_size
            with path.open("rb") as content:
                tar.addfile(member, content)


def is_in_patches(name: str) -> bool:
    return f"{name}/".startswith("debian/patches/")


def _is_newer(path: Path, other: Path) -> bool:
    """Whether `path` is newer by more than the second that a checkout may take to write both."""
    return path.stat().st_mtime > other.stat().st_mtime + 1


def is_dsc(path: Path) -> bool:
    return path.suffix == ".dsc" and not os.path.isdir(path)  # noqa: PTH112  (Path raises on an overlong name.)


def check_packaging_path(path: Path) -> None:
    """Refuse a path that is neither a .dsc nor a packaging tree. This reads no file."""
    if is_dsc(path):
        check_file(path, ".dsc", DSC_LIMIT)
        return
    for name in ("debian/changelog", "debian/control", "debian/rules"):
        if not os.path.isfile(path / name):  # noqa: PTH113  (Path raises on an overlong name.)
            raise BadInput(
                f"{path} is not a packaging tree: it has no {name}",
                hint="name the folder that holds debian/, a .dsc, or a recipe",
            )


def read_tree(path: Path) -> PackagingTree:
    check_packaging_path(path)
    folder = path.resolve()
    changelog = read_text(folder / "debian/changelog", "changelog", TEXT_LIMIT)
    try:
        top = Changelog(changelog, max_blocks=1, strict=True)
        name, version = top.package or "", top.get_version()
        timestamp = max(int(parsedate_to_datetime(top.date or "").timestamp()), 0)
    except (ChangelogParseError, ValueError, OverflowError) as error:
        raise BadInput(f"cannot read debian/changelog of {path}: {error}", hint="mend it with dch") from error
    if not version or not re.fullmatch(PACKAGE_NAME, name):
        raise BadInput(f"cannot read debian/changelog of {path}: its first line", hint="mend it with dch")
    lines = read_text(folder / "debian/control", "control file", TEXT_LIMIT).splitlines()
    control = list(Deb822.iter_paragraphs(lines, use_apt_pkg=False))
    if not control or "Source" not in control[0]:
        raise BadInput(
            f"debian/control of {path} does not start with a Source paragraph", hint="see deb-src-control(5)"
        )
    distributions = re.findall(r"^\S+ \(\S+\) ([^\s;]+)", changelog, re.MULTILINE)
    return PackagingTree(folder, name, version, timestamp, distributions, control)


def find_orig(workspace: Workspace, tree: PackagingTree, platform: Platform) -> Tarballs:
    if tree.is_native:
        return {}
    stem = f"{tree.name}_{tree.version.upstream_version}.orig"
    found = (
        _in_folder(tree.folder.parent, stem)
        or _in_pristine_tar(workspace, tree, stem)
        or _pinned_by_a_recipe(workspace, stem, platform)
        or _in_suite(workspace, tree, stem, platform)
    )
    if not found:
        raise BadInput(
            f"there is no orig tarball {stem}.tar.* in {tree.folder.parent}, in pristine-tar or in "
            f"{platform.suite}",
            hint="put it beside the tree (uscan and origtargz fetch it), or name its suite with --suite",
        )
    return found


def _is_orig(name: str, stem: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(stem)}(-[A-Za-z0-9-]+)?\.tar\.(gz|bz2|xz|lzma)(\.asc)?", name))


def _in_folder(folder: Path, stem: str) -> Tarballs:
    found = {path.name: path for path in sorted(folder.glob(f"{stem}*")) if _is_orig(path.name, stem)}
    has_main = any(name.startswith(f"{stem}.tar.") and not name.endswith(".asc") for name in found)
    return {name: path for name, path in found.items() if path.is_file()} if has_main else {}


def _in_pristine_tar(workspace: Workspace, tree: PackagingTree, stem: str) -> Tarballs:
    if not (tree.folder / ".git").exists():
        return {}

    def git(*arguments: str) -> list[str]:
        result = LocalMachine().run(["git", *arguments], cwd=str(tree.folder))
        return result.output.splitlines() if result.ok else []

    branches = git(
        "for-each-ref", "--format=%(refname)", "refs/heads/pristine-tar", "refs/remotes/*/pristine-tar"
    )
    listing = git("ls-tree", branches[0]) if branches else []
    deltas = {
        line.partition("\t")[2].removesuffix(".delta"): line for line in listing if line.endswith(".delta")
    }
    wanted = {name: line for name, line in deltas.items() if _is_orig(name, stem)}

    def check_out(entry: Path) -> None:
        localtools.require({"pristine-tar": "pristine-tar"}, "to recreate the orig tarball")
        for name in wanted:
            with progress.step(f"recreating {name} with pristine-tar"):
                argv = ["pristine-tar", "checkout", str(entry / name)]
                result = LocalMachine().run(argv, cwd=str(tree.folder))
            if not result.ok:
                raise BadInput(
                    f"pristine-tar cannot recreate the orig tarball {name}: {why_failed(result)}",
                    hint="fetch the upstream branch too, or put the tarball beside the tree",
                )

    return _in_folder(workspace.cache.get(_CACHE_KIND, stem, wanted, check_out), stem) if wanted else {}


def _pinned_by_a_recipe(workspace: Workspace, stem: str, platform: Platform) -> Tarballs:
    """A recipe knows the checksum of a tarball in Debian's pool, whichever suite it belongs to."""
    for origin in (each for name in recipe_names() for each in load_recipe(name).origins):
        if isinstance(origin, DebianOrigin) and _is_orig(name := Path(origin.path).name, stem):
            try:
                return {name: sources.from_origins(workspace, name, [origin], platform.suite).tarball}
            except NotReady:  # It has left the pool.
                break
    return {}


def _in_suite(workspace: Workspace, tree: PackagingTree, stem: str, platform: Platform) -> Tarballs:
    inputs = {"platform": platform.key, "stem": stem}
    if cached := workspace.cache.find(_CACHE_KIND, inputs):
        return _in_folder(cached, stem)
    with open_suite(workspace, platform) as suite:
        versions = (str(each["Version"]) for each in suite.records("showsrc", "--only-source", tree.name))
        same = [each for each in versions if Version(each).upstream_version == tree.version.upstream_version]
        if not same:
            return {}
        dsc = suite.source_package(workspace.cache, tree.name, max(same, key=Version))

    def keep(entry: Path) -> None:
        for name, path in _in_folder(dsc.parent, stem).items():
            shutil.copyfile(path, entry / name)

    return _in_folder(workspace.cache.get(_CACHE_KIND, stem, inputs, keep), stem)
