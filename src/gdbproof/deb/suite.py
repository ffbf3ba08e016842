"""Querying a suite's archive for sources and versions. apt does it, so signatures are checked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from debian.deb822 import Deb822
from debian.debian_support import Version

from gdbproof.cache import Cache
from gdbproof.containers import images
from gdbproof.errors import BadInput, NotReady
from gdbproof.platform import Platform
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import Machine
from gdbproof.workspace import Log, Workspace

APT_SECONDS = 900
_DOWNLOADS = "/tmp/source"
# The user's extra repositories may have no sources, and stay as they are.
_ADD_SOURCES = """
cd /etc/apt && sed -n 's/^deb /deb-src /p' sources.list $(ls sources.list.d/add-on.list 2>/dev/null) \
    > sources.list.d/sources.list
"""
# Another suite lies on the same mirror as the first source. Its lists and apt's cache of them are kept apart.
_ADD_OTHER = """
mkdir -p "/tmp/$0/partial" "/tmp/$0.cache/archives/partial"
awk -v suite="$0" 'NR == 1 { $(NF - 1) = suite; print }' /etc/apt/sources.list >"/tmp/$0.list"
"""
_OF_SOURCE = """
apt-cache "$@" dumpavail | awk -v RS= -v ORS='\\n\\n' -v name="$0" 'index($0, ": " name)'
"""


@dataclass(frozen=True)
class Suite:
    """A container whose apt has read the suite's packages and sources."""

    platform: Platform
    machine: Machine
    log: Log
    options: tuple[str, ...] = ()
    """They point apt at the lists of a suite other than the container's."""

    def run(self, *argv: str, cwd: str = "/", advice: str = "") -> None:
        result = self.machine.run(argv, cwd=cwd, timeout=APT_SECONDS, watch=self.log.write)
        if not result.ok:
            raise NotReady(
                f"apt failed on {self.platform.suite}: {why_failed(result)}",
                hint=f"check the network, or choose another --mirror{advice}",
                log=self.log.path,
            )

    def records(self, *query: str) -> list[Deb822]:
        """The paragraphs that apt-cache prints."""
        output = self.machine.run(
            ["sh", "-c", 'apt-cache "$@" 2>/dev/null', "sh", *self.options, *query]
        ).output
        return list(Deb822.iter_paragraphs(output, use_apt_pkg=False))

    def binary_version(self, package: str) -> str | None:
        records = self.records("show", "--no-all-versions", package)
        return str(records[0]["Version"]) if records else None

    def installed_bytes(self, *packages: str) -> int:
        """The size of these packages and of all that they would add to a minimal system."""
        plan = self.machine.run(["apt-get", "--simulate", "--no-install-recommends", "install", *packages])
        names = re.findall(r"^Inst (\S+)", plan.output, re.MULTILINE)
        records = self.records("show", "--no-all-versions", *names)
        return sum(int(each.get("Installed-Size", 0)) for each in records) * 1024

    def other(self, name: str) -> "Suite":
        """Another suite of the same archive, to query alone."""
        settings = {"Etc::SourceList": f"/tmp/{name}.list", "State::Lists": f"/tmp/{name}"}
        settings |= {
            "Etc::SourceParts": "/nonexistent",
            "State::status": "/dev/null",
            "Cache": f"/tmp/{name}.cache",
        }
        options = tuple(f"--option=Dir::{key}={value}" for key, value in settings.items())
        suite = Suite(replace(self.platform, suite=name), self.machine, self.log, options)
        suite.run("sh", "-ec", _ADD_OTHER, name)
        try:
            suite.run("apt-get", *options, "update")
        except NotReady as error:
            if "does not have a Release file" in error.message:
                raise BadInput(
                    f'the mirror has no suite "{name}"', hint="name one such as experimental"
                ) from error
            raise
        return suite

    def binaries_of(self, source: str) -> list[Deb822]:
        output = self.machine.run(["sh", "-c", _OF_SOURCE, source, *self.options]).output
        return [
            each for each in Deb822.iter_paragraphs(output, use_apt_pkg=False) if source_of(each) == source
        ]

    def stable_release(self) -> tuple[str, int] | None:
        """The codename and release number of a stable suite or its add-on; None for testing and sid."""
        query = ["apt-get", "indextargets", "--format", "$(SUITE) $(CODENAME) $(VERSION)", "Label: Debian"]
        found = re.search(r"^(?:old)*stable (\w+) (\d+)", self.machine.run(query).output, re.MULTILINE)
        return (found[1], int(found[2])) if found else None

    def source_versions(self, package: str) -> list[str]:
        """In ascending order."""
        versions = {str(each["Version"]) for each in self.records("showsrc", "--only-source", package)}
        if not versions:
            raise BadInput(f"{self.platform.suite} has no source of {package}", hint="name another suite")
        return sorted(versions, key=Version)

    def source_package(self, cache: Cache, package: str, version: str | None) -> Path:
        """The .dsc of this version, by default the newest, in the cache."""
        versions = self.source_versions(package)
        chosen = version or versions[-1]
        if chosen not in versions:
            raise BadInput(
                f"{self.platform.suite} has no source of {package} {chosen}",
                hint=f"choose from: {', '.join(versions)}",
            )
        others = " or ".join(each for each in versions if each != chosen)
        advice = f"; the suite also has {package} {others} (debdiff takes --source-version)" if others else ""

        def download(entry: Path) -> None:
            self.run("install", "--directory", "--owner=_apt", _DOWNLOADS)
            argv = ("apt-get", "source", "--download-only", "--only-source", f"{package}={chosen}")
            self.run(*argv, cwd=_DOWNLOADS, advice=advice)
            for name in self.machine.run(["ls", _DOWNLOADS]).output.split():
                self.machine.get(f"{_DOWNLOADS}/{name}", entry / name)

        # A repository other than Debian's may replace a version's files.
        listed = self.records("showsrc", "--only-source", package)
        files = next(each.get("Checksums-Sha256", "") for each in listed if each["Version"] == chosen)
        inputs = {"source": f"{package} {chosen}", "files": files}
        return next(
            cache.get("suite-source", f"source of {package} {chosen}", inputs, download).glob("*.dsc")
        )


def source_of(binary: Deb822) -> str:
    return str(binary.get("Source", binary.get("Package", ""))).partition(" ")[0]


@contextmanager
def open_suite(workspace: Workspace, platform: Platform) -> Iterator[Suite]:
    tag = images.ensure(workspace, images.platform_image(platform, workspace.archive))
    with (
        images.apt_container(workspace, tag) as container,
        workspace.step(f"reading the archive of {platform.suite}", "archive") as log,
    ):
        suite = Suite(platform, container, log)
        suite.run("sh", "-c", _ADD_SOURCES)
        suite.run("apt-get", "update")
        yield suite
