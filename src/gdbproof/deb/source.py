"""A Debian source package: a .dsc with its tarballs, checked, and unpacked by dpkg-source."""

import lzma
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from debian.deb822 import Dsc
from debian.debian_support import Version

from gdbproof.causes.explain import lacks_disk_or_memory
from gdbproof.deb.suite import open_suite
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.sources import Source
from gdbproof.support import localtools, progress
from gdbproof.support.debfile import read_changes
from gdbproof.support.files import GIB, MIB, check_file, read_text, sha256
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import Files, LocalMachine
from gdbproof.support.tarballs import checked_members
from gdbproof.workspace import Workspace

DSC_LIMIT = 1 * MIB
TARBALL_LIMIT = 2 * GIB
PACKAGING_LIMIT = 64 * MIB
PACKAGING_FILES_LIMIT = 100_000
SOURCE_CHANGES = "_source.changes"
PACKAGE_NAME = r"[a-z0-9][a-z0-9+.-]+"

_FETCH_AGAIN = "make or fetch the source package again; `apt-get source --download-only gdb` gives Debian's"


@dataclass(frozen=True)
class SourcePackage:
    dsc: Path
    fields: Dsc
    tarballs: Mapping[str, Path]
    """All the files that it lists, by name."""

    @property
    def name(self) -> str:
        return str(self.fields["Source"])

    @property
    def version(self) -> Version:
        return Version(self.fields["Version"])

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def dsc_name(self) -> str:
        """Debian's name for the .dsc, whatever the user has called it."""
        return f"{self.name}_{str(self.version).rpartition(':')[2]}.dsc"

    @property
    def digest(self) -> str:
        """Of the .dsc, and so of the tarballs, whose checksums it has."""
        return sha256(self.fields.dump().encode())

    @property
    def files(self) -> Files:
        """All of the source package, by name. The .dsc is without its signature."""
        return {self.dsc_name: self.fields.dump().encode(), **self.tarballs}

    @property
    def orig_tarballs(self) -> dict[str, Path]:
        return {name: file for name, file in self.tarballs.items() if ".orig" in name}

    @contextmanager
    def unpacked(self, *, patched: bool) -> Iterator[Path]:
        """The source in a temporary folder on this machine."""
        localtools.require({"dpkg-source": "dpkg-dev"}, "to unpack a source package")
        with tempfile.TemporaryDirectory(prefix="gdbproof-") as scratch:
            LocalMachine().put(scratch, self.files)
            options = ["--no-check", "--no-copy", *([] if patched else ["--skip-patches"])]
            with progress.step(f"unpacking the source of {self.title}"):
                argv = ["dpkg-source", *options, "--extract", self.dsc_name, "source"]
                result = LocalMachine().run(argv, cwd=scratch, env={"LC_ALL": "C.UTF-8"})
            if not result.ok:
                raise source_failure(f"cannot unpack {self.dsc}", result.output)
            yield Path(scratch, "source")

    @contextmanager
    def debian_only(self) -> Iterator[Path]:
        """A temporary tree with its debian/ alone."""
        with tempfile.TemporaryDirectory(prefix="gdbproof-") as scratch:
            with self.unpacked(patched=False) as source:
                shutil.copytree(source / "debian", Path(scratch, "tree/debian"), symlinks=True)
            yield Path(scratch, "tree")


def source_failure(problem: str, output: str, log: Path | None = None) -> BadInput | NotReady:
    """The error for a failure of dpkg-source."""
    if lacks_disk_or_memory(output):
        return NotReady(f"{problem}: the disk or the memory is full", hint="free some", log=log)
    if patch := re.search(r"debian/patches/(\S+) subprocess ", output):
        hunks = re.findall(r"^(?:Hunk .* FAILED.*|can't find file.*|Reversed .*)", output, re.MULTILINE)
        return BadInput(
            "\n".join([f"debian/patches/{patch[1]} does not apply", *dict.fromkeys(hunks[:8])]),
            hint="refresh it with quilt (dpkg-source allows no fuzz), or take it out of the series",
            log=log,
        )
    errors = re.findall(r"^dpkg-source: error: (.*)", output, re.MULTILINE) or [output.strip()[-400:]]
    return BadInput(f"{problem}: {errors[0]}", hint="mend the source package, or fetch it again", log=log)


def read_source_package(path: Path) -> SourcePackage:
    fields = Dsc([line.rstrip() for line in read_text(path, ".dsc", DSC_LIMIT).splitlines()])
    patterns = {"Source": PACKAGE_NAME, "Version": r"([0-9]+:)?[0-9][A-Za-z0-9.+~-]*"}
    for name, pattern in patterns.items():
        if not re.fullmatch(pattern, fields.get(name, "")):
            raise BadInput(f"{path} is not a .dsc: it has no valid {name} field", hint=_FETCH_AGAIN)
    if not isinstance(fields.get("Checksums-Sha256"), list):
        raise BadInput(f"{path} is not a .dsc: it lacks Checksums-Sha256", hint=_FETCH_AGAIN)
    try:
        fields.dump()
    except (KeyError, ValueError) as error:
        raise BadInput(f"{path} is not a .dsc: a list of files is cut short", hint=_FETCH_AGAIN) from error
    tarballs = _checked_files(path, fields)
    for name, file in tarballs.items():
        if ".debian.tar." in name:
            _check_packaging(file)
    return SourcePackage(path, fields, tarballs)


def _checked_files(path: Path, fields: Dsc) -> dict[str, Path]:
    files = {}
    for entry in fields["Checksums-Sha256"]:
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


def _check_packaging(tarball: Path) -> None:
    try:
        with tarfile.open(tarball) as tar:
            list(checked_members(tar, PACKAGING_LIMIT, PACKAGING_FILES_LIMIT))
    except (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, OSError, ValueError) as error:
        raise BadInput(f"cannot use {tarball}: {error}", hint=_FETCH_AGAIN) from error


def gdb_source(workspace: Workspace, origin: Path | Platform, version: str | None = None) -> Source:
    """The source, with Debian's patches applied, of a .dsc, of a .changes file or of a suite's gdb.

    `version` chooses among a suite's versions; the default is the newest.
    """
    dsc = _dsc_of(origin) if isinstance(origin, Path) else _suites_dsc(workspace, origin, version)
    package = read_source_package(dsc)

    def pack(entry: Path) -> None:
        with package.unpacked(patched=True) as tree:
            shutil.rmtree(tree / ".pc", ignore_errors=True)
            argv = ["tar", "--use-compress-program=gzip -1", "-cf", str(entry / "source.tar.gz"), tree.name]
            if not (result := LocalMachine().run(argv, cwd=str(tree.parent))).ok:
                raise NotReady(f"cannot pack the source: {why_failed(result)}", hint="check the cache's disk")

    entry = workspace.cache.get("patched-source", f"source of {package.title}", {"dsc": package.digest}, pack)
    about = {"kind": "dsc", "url": dsc.name, "version": str(package.version)}
    return Source(entry / "source.tar.gz", f"dsc:{package.digest}", about)


def _dsc_of(path: Path) -> Path:
    if path.suffix != ".changes":
        return path
    beside = path.with_name(f"{path.stem.rpartition('_')[0]}.dsc")
    dsc = next((file for file in read_changes(path) if file.suffix == ".dsc"), beside)
    if not dsc.is_file():
        raise BadInput(f"{path} lists no source package", hint=f"put {dsc.name} and its tarballs beside it")
    return dsc


def _suites_dsc(workspace: Workspace, platform: Platform, version: str | None) -> Path:
    with open_suite(workspace, platform) as suite:
        return suite.source_package(workspace.cache, "gdb", version)
