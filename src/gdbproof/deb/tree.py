"""A packaging tree: a folder with debian/, with or without upstream's source. It is only ever read."""

import os
import re
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import chain
from pathlib import Path

from debian.changelog import Changelog, ChangelogParseError
from debian.deb822 import Deb822
from debian.debian_support import Version

from gdbproof.deb.source import PACKAGE_NAME
from gdbproof.errors import BadInput
from gdbproof.platform import Platform
from gdbproof.support.files import GIB, MIB, human_size, read_text

TEXT_LIMIT = 4 * MIB
TREE_LIMIT = 8 * GIB
# At the top of a tree, these are git's and gdbproof's.
_NOT_SOURCE = (".git", "out")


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
    def is_native(self) -> bool:
        return not self.version.debian_revision

    @property
    def platform(self) -> Platform:
        """The suite of the newest entry that names one, as `dch --release` would choose it."""
        named = next((each for each in self.distributions if each != "UNRELEASED"), "unstable")
        return Platform("sid" if named == "unstable" else named.removesuffix("-security"))

    def text(self, name: str) -> str:
        return read_text(self.folder / name, name, TEXT_LIMIT)

    def write_tar(self, destination: Path, leave_out: Path) -> None:
        """The same content always gives the same bytes."""
        members = list(self._paths(self.folder, leave_out.resolve()))
        if sum(path.lstat().st_size for path in members) > TREE_LIMIT:
            raise BadInput(
                f"{self.folder} holds more than {human_size(TREE_LIMIT)}, the limit for a tree",
                hint="remove what earlier builds left in it: debian/rules clean",
            )
        with tarfile.open(destination, "w", format=tarfile.GNU_FORMAT) as tar:
            for path in members:
                self._add(tar, path)

    def _paths(self, folder: Path, leave_out: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path == leave_out or (folder == self.folder and path.name in _NOT_SOURCE):
                continue
            # debian itself may be a link to a checkout elsewhere.
            if path.is_dir() and (path == self.folder / "debian" or not path.is_symlink()):
                yield from chain([path], self._paths(path, leave_out))
            elif path.is_symlink() or path.is_file():
                yield path

    def _add(self, tar: tarfile.TarFile, path: Path) -> None:
        member = tarfile.TarInfo(str(path.relative_to(self.folder)))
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


def _is_newer(path: Path, other: Path) -> bool:
    """By more than a checkout takes to write both."""
    return path.stat().st_mtime > other.stat().st_mtime + 1


def read_tree(path: Path) -> PackagingTree:
    folder = path.resolve()
    for name in ("debian/changelog", "debian/control", "debian/rules"):
        if not os.path.isfile(folder / name):  # noqa: PTH113  (Path raises on an overlong name.)
            raise BadInput(
                f"{path} is not a packaging tree: it has no {name}",
                hint="name the folder that holds debian/, a .dsc, or a recipe",
            )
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
