"""A source package of gdb on this machine: its .dsc, checked, and its debian/ folder, in memory."""

import lzma
import re
import tarfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from debian.changelog import Changelog, ChangelogParseError
from debian.deb822 import Dsc

from gdbproof.errors import BadInput
from gdbproof.support.files import GIB, MIB, check_file, human_size, read_text, sha256

DSC_LIMIT = 1 * MIB
TARBALL_LIMIT = 2 * GIB
PACKAGING_LIMIT = 64 * MIB
OLDEST_GDB = 16

_NEEDED = ("debian/changelog", "debian/control", "debian/rules")
_EDITED = (*_NEEDED, "debian/control.in", "debian/tests/control")
_FETCH_AGAIN = "get the source package again, with `apt-get source --download-only gdb`"


@dataclass(frozen=True)
class PackagingFile:
    content: bytes
    executable: bool = False


@dataclass(frozen=True)
class SourcePackage:
    dsc: Path
    version: str
    upstream_version: str
    tarballs: Mapping[str, Path]
    packaging: Mapping[str, PackagingFile]

    def texts(self) -> dict[str, str]:
        """The files that a debdiff may touch."""
        names = (
            name for name in self.packaging if name in _EDITED or name.startswith("debian/tests/amdgpu-")
        )
        try:
            return {name: self.packaging[name].content.decode() for name in names}
        except UnicodeDecodeError as error:
            raise BadInput(
                f"the packaging of {self.dsc} is not UTF-8: {error}", hint="convert it, as Debian Policy asks"
            ) from error


def read_source_package(path: Path) -> SourcePackage:
    dsc = _read_dsc(path)
    files = _checked_files(path, dsc)
    debian_tarballs = [file for name, file in files.items() if ".debian.tar." in name]
    if dsc.get("Format") != "3.0 (quilt)" or len(debian_tarballs) != 1:
        raise BadInput(f"{path} is not in the format 3.0 (quilt), as Debian's gdb is", hint=_FETCH_AGAIN)
    packaging = _read_packaging(debian_tarballs[0])
    if missing := [name for name in _NEEDED if name not in packaging]:
        raise BadInput(f"{debian_tarballs[0]} has no {missing[0]}", hint=_FETCH_AGAIN)
    try:
        version = Changelog(packaging["debian/changelog"].content, max_blocks=1, strict=True).get_version()
    except (ChangelogParseError, ValueError) as error:
        raise BadInput(f"cannot read debian/changelog of {path}: {error}", hint="mend it with dch") from error
    assert version and version.upstream_version
    if version.upstream_version.partition(".")[0] in map(str, range(OLDEST_GDB)):
        raise BadInput(
            f"gdb {version} is too old: the debdiff is for the packaging of GDB {OLDEST_GDB} and later",
            hint="name trixie or a later suite; `gdbproof package gdb-15` packages GDB 15 beside Debian's",
        )
    tarballs = {name: file for name, file in files.items() if re.search(r"\.orig(-[\w-]+)?\.tar\.\w+$", name)}
    return SourcePackage(path, str(version), version.upstream_version, tarballs, packaging)


def _read_dsc(path: Path) -> Dsc:
    dsc = Dsc([line.rstrip() for line in read_text(path, ".dsc", DSC_LIMIT).splitlines()])
    if "Source" not in dsc or not isinstance(dsc.get("Checksums-Sha256"), list):
        raise BadInput(f"{path} is not a .dsc: it lacks Source or Checksums-Sha256", hint=_FETCH_AGAIN)
    if dsc["Source"] != "gdb":
        raise BadInput(f"{path} is the source of {dsc['Source']}, not of gdb", hint=_FETCH_AGAIN)
    return dsc


def _checked_files(path: Path, dsc: Dsc) -> dict[str, Path]:
    files = {}
    for entry in dsc["Checksums-Sha256"]:
        name = entry.get("name", "")
        if not re.fullmatch(r"\w[\w.+~-]*", name) or name in files:
            raise BadInput(f"{path} lists {name!r}, which is not one plain file name", hint=_FETCH_AGAIN)
        file = files[name] = path.with_name(name)
        if not file.is_file():
            raise BadInput(f"{path} lists {name}, which is not beside it", hint=_FETCH_AGAIN)
        check_file(file, "tarball", TARBALL_LIMIT)
        if sha256(file) != entry["sha256"]:
            raise BadInput(f"{file} does not have the checksum that {path.name} gives it", hint=_FETCH_AGAIN)
    return files


def _read_packaging(tarball: Path) -> dict[str, PackagingFile]:
    files = {}
    try:
        with tarfile.open(tarball) as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                if member.offset_data + member.size > PACKAGING_LIMIT:
                    raise BadInput(
                        f"{tarball} unpacks to more than {human_size(PACKAGING_LIMIT)}, the limit",
                        hint="check that this is the right source package",
                    )
                if member.isdir():
                    continue
                is_inside = PurePosixPath("debian") in name.parents and ".." not in name.parts
                if not is_inside or not member.isfile() or member.issparse():
                    raise BadInput(
                        f"{member.name!r} in {tarball} is not a regular file under debian/", hint=_FETCH_AGAIN
                    )
                content = tar.extractfile(member)
                assert content
                files[str(name)] = PackagingFile(content.read(), bool(member.mode & 0o100))
    except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, OSError) as error:
        raise BadInput(f"{tarball} is not a usable tar archive: {error}", hint=_FETCH_AGAIN) from error
    return files


def write_packaging(folder: Path, files: Mapping[str, PackagingFile]) -> None:
    """In the order given, which decides what make takes to be newer."""
    for name, file in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        path.chmod(0o755 if file.executable else 0o644)
