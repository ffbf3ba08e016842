"""Reading a user's .deb file as a stream, with nothing unpacked."""

import bz2
import gzip
import lzma
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import zstandard
from debian.arfile import ArError, ArMember
from debian.deb822 import Deb822

from gdbproof.errors import BadInput
from gdbproof.support.files import GIB, MIB, check_file, human_size

PACKAGE_LIMIT = 2 * GIB
UNPACKED_LIMIT = 8 * GIB
CONTROL_LIMIT = 1 * MIB
FILE_COUNT_LIMIT = 200_000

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


def outside_dependencies(debs: Sequence[Deb]) -> list[str]:
    """What these packages need of other packages, as sorted relations such as "libc6 (>= 2.38)"."""

    def relations(*fields: str) -> set[str]:
        texts = (deb.control.get(field, "") for deb in debs for field in fields)
        return {" ".join(each.split()) for text in texts for each in text.split(",")} - {""}

    def names(relation: str) -> set[str]:
        return {re.split(r"[ (:]", alternative.strip())[0] for alternative in relation.split("|")}

    own = {name for relation in relations("Package", "Provides") for name in names(relation)}
    return sorted(relation for relation in relations("Pre-Depends", "Depends") if not names(relation) & own)


def _damaged(path: Path, problem: str) -> BadInput:
    return BadInput(f"{path} is not a usable .deb: {problem}", hint="download or build the package again")


def _ar_members(path: Path, stream: BinaryIO) -> Iterator[ArMember]:
    """python-debian's ArFile notices no truncation, and a negative size sends it round for ever."""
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
