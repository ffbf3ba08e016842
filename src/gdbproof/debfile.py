"""Reading a user's .deb file as a stream, with nothing unpacked."""

import bz2
import gzip
import lzma
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard
from debian.arfile import ArError, ArFile, ArMember
from debian.deb822 import Deb822

from gdbproof.errors import BadInput
from gdbproof.files import GIB, MIB, check_file, human_size

PACKAGE_LIMIT = 2 * GIB
UNPACKED_LIMIT = 8 * GIB
CONTROL_LIMIT = 1 * MIB
FILE_COUNT_LIMIT = 200_000

_AR_MAGIC_SIZE = 8
_AR_HEADER_SIZE = 60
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
        """The absolute paths of the executable files; links to them are left out."""
        with _part(self.path, "data") as data:
            files = (member for member in _members(self.path, data) if member.isfile())
            return [os.path.normpath(f"/{member.name}") for member in files if member.mode & 0o111]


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


def _damaged(path: Path, problem: str) -> BadInput:
    return BadInput(f"{path} is not a usable .deb: {problem}", hint="download or build the package again")


def _ar_members(path: Path, stream: Any) -> list[ArMember]:
    if stream.read(_AR_MAGIC_SIZE + len("debian-binary")) != b"!<arch>\ndebian-binary":
        raise _damaged(path, "it does not start as one")
    stream.seek(0)
    members = ArFile(fileobj=stream).getmembers()
    expected = _AR_MAGIC_SIZE + sum(_AR_HEADER_SIZE + member.size + member.size % 2 for member in members)
    # Not every tool pads the last member.
    if (size := path.stat().st_size) < expected - members[-1].size % 2:
        raise _damaged(path, f"it is truncated, with {size} of at least {expected} bytes")
    return members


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
