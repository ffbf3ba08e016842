"""Asking a suite for gdb's source and about amd-dbgapi. apt does it, so signatures are checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from debian.deb822 import Deb822
from debian.debian_support import Version

from gdbproof.containers import images
from gdbproof.deb.debdiff.change import DBGAPI_ARCHITECTURES, DBGAPI_MINIMUM, DBGAPI_PACKAGE
from gdbproof.engine import ContainerOptions
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.support.machine import Machine
from gdbproof.workspace import Log, Workspace

APT_SECONDS = 900
_DOWNLOADS = "/tmp/source"
# The user's extra repositories may have no sources, and stay as they are.
_ADD_SOURCES = """
cd /etc/apt && sed -n 's/^deb /deb-src /p' sources.list $(ls sources.list.d/add-on.list 2>/dev/null) \
    > sources.list.d/sources.list
"""


@dataclass(frozen=True)
class Dbgapi:
    """amd-dbgapi as a suite has it."""

    version: str | None = None
    architectures: tuple[str, ...] = DBGAPI_ARCHITECTURES

    @property
    def is_new_enough(self) -> bool:
        return self.version is not None and Version(self.version) >= Version(DBGAPI_MINIMUM)


@dataclass(frozen=True)
class Suite:
    name: str
    machine: Machine
    log: Log

    def run(self, *argv: str, cwd: str = "/", advice: str = "") -> None:
        result = self.machine.run(argv, cwd=cwd, timeout=APT_SECONDS, watch=self.log.write)
        if not result.ok:
            errors = [line for line in result.output.splitlines() if line.startswith("E: ")]
            raise NotReady(
                f"apt failed on {self.name}: " + "\n".join(errors[:3] or [result.stopped or "see the log"]),
                hint=f"check the network, or choose another --mirror{advice}",
                log=self.log.path,
            )

    def _records(self, *query: str) -> list[Deb822]:
        answer = self.machine.run(["sh", "-c", 'apt-cache "$@" 2>/dev/null', "sh", *query]).output
        return list(Deb822.iter_paragraphs(answer, use_apt_pkg=False))

    def dbgapi(self) -> Dbgapi:
        binaries = self._records("show", "--no-all-versions", DBGAPI_PACKAGE)
        sources = self._records("showsrc", DBGAPI_PACKAGE)
        newest = max(sources, key=lambda source: Version(source["Version"]), default=Deb822())
        listed = tuple(newest.get("Architecture", "any").split())
        # A wildcard does not say where the library has really been built.
        named = not any("any" in word or word == "all" for word in listed)
        return Dbgapi(binaries[0]["Version"] if binaries else None, listed if named else DBGAPI_ARCHITECTURES)

    def download_gdb(self, version: str | None, destination: Path) -> Path:
        """Copy the source package into `destination`, and return its .dsc."""
        versions = [source["Version"] for source in self._records("showsrc", "--only-source", "gdb")]
        if not versions or (version and version not in versions):
            raise BadInput(
                f"{self.name} has no source of gdb {version or ''}".strip(),
                hint=f"choose from: {', '.join(versions)}" if versions else "name another suite, or a .dsc",
            )
        self.run("install", "--directory", "--owner=_apt", _DOWNLOADS)
        chosen = version or max(versions, key=Version)
        others = " or ".join(each for each in versions if each != chosen)
        advice = f", or another gdb with --source-version {others}" if others else ""
        download = ("apt-get", "source", "--download-only", "--only-source", f"gdb={chosen}")
        self.run(*download, cwd=_DOWNLOADS, advice=advice)
        names = self.machine.run(["ls", _DOWNLOADS]).output.split()
        destination.mkdir(parents=True, exist_ok=True)
        for name in names:
            self.machine.get(f"{_DOWNLOADS}/{name}", destination / name)
        return next(destination / name for name in names if name.endswith(".dsc"))


@contextmanager
def open_suite(workspace: Workspace, name: str) -> Iterator[Suite]:
    tag = images.ensure(workspace, images.platform_image(Platform(name), workspace.archive))
    with (
        workspace.engine.container(tag, ContainerOptions(network=True)) as container,
        workspace.step(f"reading the archive of {name}", "archive") as log,
    ):
        suite = Suite(name, container, log)
        suite.run("sh", "-c", _ADD_SOURCES)
        suite.run("apt-get", "update")
        yield suite
