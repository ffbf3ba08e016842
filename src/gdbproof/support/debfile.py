"""Reading and checking Debian's files: a .deb, as a stream; a .changes file; and fields such as Depends."""

import bz2
import gzip
import hashlib
import lzma
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import zstandard
from debian.arfile import ArError, ArMember
from debian.deb822 import Changes, Deb822, PkgRelation

from gdbproof.errors import BadInput
from gdbproof.support.files import GIB, MIB, check_file, human_size, read_text, sha256

PACKAGE_LIMIT = 2 * GIB
UNPACKED_LIMIT = 8 * GIB
CONTROL_LIMIT = 1 * MIB
FILE_COUNT_LIMIT = 200_000
CHANGES_LIMIT = 1 * MIB
LISTED_FILES_LIMIT = 2000
DEPENDS = ("Pre-Depends", "Depends")
BUILD_DEPENDS = ("Build-Depends", "Build-Depends-Arch", "Build-Depends-Indep")

# debian/control has these in place of a version or a whole relation, and PkgRelation rejects them.
_SUBSTVAR = re.compile(r"\([^()]*\$\{[^()]*\)|\$\{[^}]*\}")
_ELF_MAGIC = b"\x7fELF"
_START = b"!<arch>\ndebian-binary"
_AR_MEMBER_LIMIT = 16
_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".tar": lambda stream: stream,
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstandard.open,
}
_DAMAGE = (
    ArError,
    tarfile.TarError,
    lzma.LZMAError,
    zlib.error,
    zstandard.ZstdError,
    EOFError,
    OSError,
    ValueError,
)
_FIELDS = {
    "Package": r"[a-z0-9][a-z0-9+.-]+",
    "Version": r"[0-9][A-Za-z0-9.+~:-]*",
    "Architecture": r"[a-z0-9-]+",
}
# Each list of files, with python-debian's name for its digest and hashlib's.
_LISTS = {
    "Checksums-Sha256": ("sha256", "sha256"),
    "Checksums-Sha1": ("sha1", "sha1"),
    "Files": ("md5sum", "md5"),
}


@dataclass(frozen=True)
class Deb:
    path: Path
    control: Deb822

    @property
    def package(self) -> str:
        return str(self.control["Package"])

    @property
    def version(self) -> str:
        return str(self.control["Version"])

    @property
    def architecture(self) -> str:
        return str(self.control["Architecture"])

    @property
    def file_name(self) -> str:
        """Debian's name for the file, whatever the user has called it."""
        return f"{self.package}_{self.version.rpartition(':')[2]}_{self.architecture}.deb"

    @property
    def is_debug_symbols(self) -> bool:
        return self.package.endswith(("-dbgsym", "-dbg"))

    @property
    def is_unoptimised(self) -> bool:
        """Whether a .buildinfo file beside it says that it was built with noopt."""
        records = (path.read_bytes() for path in self.path.parent.glob("*.buildinfo") if path.is_file())
        noopt = [
            each for each in records if re.search(rb"^ DEB_BUILD_OPTIONS=.*\bnoopt\b", each, re.MULTILINE)
        ]
        return any(sha256(self.path).encode() in each for each in noopt)

    @cached_property
    def programs(self) -> list[str]:
        """The absolute paths of the executable ELF files; scripts and links are left out."""
        found = []
        with _part(self.path, "data") as data:
            for member in _members(self.path, data):
                content = data.extractfile(member) if member.isfile() and member.mode & 0o111 else None
                if content and content.read(len(_ELF_MAGIC)) == _ELF_MAGIC:
                    found.append(os.path.normpath("/" + member.name.lstrip("/")))
        return found


def read_deb(path: Path) -> Deb:
    check_file(path, "package", PACKAGE_LIMIT)
    control = Deb822()
    with _part(path, "control") as part:
        for member in _members(path, part):
            if member.name in ("control", "./control") and member.isfile() and member.size <= CONTROL_LIMIT:
                content = part.extractfile(member)
                assert content
                control = Deb822(content.read().decode(errors="replace"))
    for name, pattern in _FIELDS.items():
        if not re.fullmatch(pattern, control.get(name, "")):
            raise _damaged(path, f"it has no control file with a valid {name} field")
    return Deb(path, control)


def installable(files: Iterable[Path]) -> list[Deb]:
    """The packages among a build's files, without debug symbols."""
    debs = (read_deb(file) for file in files if file.suffix == ".deb")
    return [deb for deb in debs if not deb.is_debug_symbols]


def relations(paragraph: Mapping[str, str], *fields: str) -> dict[str, list[str]]:
    """The relations in these fields, such as "a (>= 1) | b", each with the names of its alternatives."""
    text = _SUBSTVAR.sub("", ",".join(paragraph.get(field, "") for field in fields))
    listed = (" ".join(each.split()) for each in text.split(",") if each.strip(" \t\n|"))
    try:
        parsed = [relation for each in listed for relation in PkgRelation.parse_relations(each)]
    except IndexError as error:  # An empty list of architectures.
        raise BadInput(f"cannot parse the field {fields[0]}: {text}", hint="see deb-control(5)") from error
    return {PkgRelation.str([each]): [alternative["name"] for alternative in each] for each in parsed}


def related_packages(paragraph: Mapping[str, str], *fields: str) -> set[str]:
    return {name for names in relations(paragraph, *fields).values() for name in names}


def outside_dependencies(debs: Sequence[Deb], also: str = "") -> list[str]:
    """What these packages, and the relations `also`, need of other packages, such as "libc6 (>= 2.38)"."""
    own = {name for deb in debs for name in related_packages(deb.control, "Package", "Provides")}
    paragraphs = (*(deb.control for deb in debs), {"Depends": also})
    needed = (each for paragraph in paragraphs for each in relations(paragraph, *DEPENDS).items())
    return sorted({relation for relation, names in needed if own.isdisjoint(names)})


def _damaged(path: Path, problem: str) -> BadInput:
    return BadInput(f"{path} is not a usable .deb: {problem}", hint="download or build the package again")


def _ar_members(path: Path, stream: BinaryIO) -> Iterator[ArMember]:
    """python-debian's ArFile notices no truncation, and a negative size makes it loop for ever."""
    if stream.read(len(_START)) != _START:
        raise _damaged(path, "it does not start as one")
    stream.seek(_START.index(b"debian-binary"))
    for _ in range(_AR_MEMBER_LIMIT):
        if not (member := ArMember.from_file(stream, None)):
            return
        end, size = stream.tell() + member.size, path.stat().st_size
        if member.size < 0 or end > size:
            raise _damaged(path, f"it is truncated, with {size} of at least {end} bytes")
        yield member
        stream.seek(end + end % 2)


@contextmanager
def _part(path: Path, name: str) -> Iterator[tarfile.TarFile]:
    """python-debian's DebFile would hold a zstd part in memory, and needs a program to unpack it."""
    try:
        with path.open("rb") as stream:
            parts = {member.name.partition(".")[0]: member for member in _ar_members(path, stream)}
            if not {"control", "data"} <= parts.keys():
                raise _damaged(path, "it is truncated before its data")
            decompress = _DECOMPRESSORS.get(Path(parts[name].name).suffix)
            if not decompress:
                raise _damaged(path, f"{parts[name].name!r} has an unknown compression")
            with tarfile.open(fileobj=decompress(parts[name]), mode="r|") as tar:
                yield tar
    except _DAMAGE as error:
        raise _damaged(path, f"it is truncated or corrupt ({error})") from error


def _members(path: Path, tar: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    for count, member in enumerate(tar, start=1):
        if count > FILE_COUNT_LIMIT or member.offset_data + member.size > UNPACKED_LIMIT:
            raise BadInput(
                f"{path} holds more than {FILE_COUNT_LIMIT} files or {human_size(UNPACKED_LIMIT)}, "
                "the limits for one package",
                hint="check that this is the right package",
            )
        yield member


def read_changes(path: Path) -> list[Path]:
    """The files that it lists, each present with the size and the checksums that it gives."""
    changes = _parse_changes(path)
    lists = {field: _entries(path, changes, field) for field in _LISTS if field in changes}
    if not lists.get("Files"):
        raise _malformed(path, "it lists no files")
    for field, entries in lists.items():
        if odd := sorted(entries.keys() ^ lists["Files"].keys()):
            raise _malformed(path, f"{odd[0]} is in only one of its fields Files and {field}")
        for name, (size, digest) in entries.items():
            _check_listed(path, path.with_name(name), size, _LISTS[field][1], digest)
    return [path.with_name(name) for name in lists["Files"]]


def distribution_of(path: Path) -> str:
    """The first suite that it is meant for, if any. A quick build names it only in the changelog's entry."""
    changes = _parse_changes(path)
    named = str(changes.get("Distribution", "")).partition(" ")[0]
    entry = re.match(r"\s*\S+ \(\S+\) ([^\s;]+)", changes.get("Changes", ""))
    return entry[1] if entry and named == "UNRELEASED" else named


def _parse_changes(path: Path) -> Changes:
    lines = read_text(path, ".changes file", CHANGES_LIMIT).splitlines()
    try:
        return Changes([line.rstrip() for line in lines])
    except ValueError as error:
        raise _malformed(path, str(error)) from error


def _malformed(path: Path, problem: str) -> BadInput:
    return BadInput(
        f"{path} is not a valid .changes file: {problem}",
        hint="name the one that dpkg-buildpackage wrote, or name the .deb files themselves",
    )


def _entries(path: Path, changes: Changes, field: str) -> dict[str, tuple[str, str]]:
    """The size and the digest of each file in one list."""
    rows = changes[field] if isinstance(changes[field], list) else [changes[field]]
    if len(rows) > LISTED_FILES_LIMIT:
        raise _malformed(path, f"it lists more than {LISTED_FILES_LIMIT} files")
    entries = {}
    for row in rows:
        name = row.get("name")
        if not name:
            raise _malformed(path, f"a line of its field {field} is cut short")
        if "/" in name or name in (".", ".."):
            raise _malformed(path, f"{name} is not the name of a file beside it")
        entries[name] = (row["size"], row[_LISTS[field][0]].lower())
    return entries


def _check_listed(changes: Path, file: Path, size: str, algorithm: str, digest: str) -> None:
    hint = "copy the .changes file and all its files from the same build into one folder"
    if not file.is_file():
        raise BadInput(f"{changes} lists {file.name}, which is not beside it", hint=hint)
    check_file(file, "package", PACKAGE_LIMIT)
    if size != str(actual_size := file.stat().st_size):
        raise BadInput(f"{file} has {actual_size} bytes, and {changes.name} says {size}", hint=hint)
    with file.open("rb") as stream:
        actual = hashlib.file_digest(stream, algorithm).hexdigest()
    if actual != digest:
        raise BadInput(
            f"the {algorithm} checksum of {file} is {actual}, and {changes.name} says {digest}", hint=hint
        )
