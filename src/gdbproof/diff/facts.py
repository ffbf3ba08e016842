"""Measuring one GDB, on a machine that has only it and its dependencies."""

import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from debian.deb822 import Deb822

from gdbproof.gpu.gdb_info import ask_gdb
from gdbproof.support.debfile import DEPENDS, related_packages, relations
from gdbproof.support.machine import Machine

PROBE_SECONDS = 60
ROUNDS = 5
STARTS_PER_ROUND = 5
# The first start of a round fills the page cache, and is not counted.
_TIME_STARTS = """
TIMEFORMAT='started %3R %3U %3S'
for ((n = 0; n <= $2; n++)); do time "$1" -nx -batch >/dev/null 2>&1 || exit; done
"""
# GDB names the API that it was built against only when it refuses a library. So it runs under itself, and
# is told a false major version. The registers hold the first argument on amd64, arm64 and ppc64el.
_FAKE_DBGAPI_VERSION = (
    *("set breakpoint pending on", "break -qualified amd_dbgapi_get_version", "run"),
    *(f"set $major = (int *) ${register}" for register in ("rdi", "x0", "r3")),
    *("finish", "print *$major", "set var *$major = -1", "continue"),
)
_DPKG_FIELDS = ("Package", "Installed-Size", "Provides", "Pre-Depends", "Depends", "Status")


@dataclass(frozen=True)
class StartUp:
    """Medians, in milliseconds."""

    wall: float
    cpu: float


@dataclass(frozen=True)
class DbgapiVersions:
    """Of amd-dbgapi's API."""

    built_against: str
    loaded: str


@dataclass(frozen=True)
class Facts:
    """None stands for unknown, as when the GDB does not start."""

    configuration: list[str] | None
    architectures: list[str] | None
    commands: list[str] | None
    libraries: list[str] | None
    depends: list[str] | None
    packages: dict[str, int] | None
    """The size in bytes of all that it needs, and of itself."""
    memory: int | None
    """Its peak resident size after starting, in bytes."""
    dbgapi: DbgapiVersions | None = None
    link_errors: Sequence[str] = ()
    """The libraries, symbols and symbol versions that the dynamic loader cannot find."""


@dataclass(frozen=True)
class GdbProbe:
    """Takes measurements of one installed GDB."""

    machine: Machine
    path: str
    prefix: str | None = None
    """Its folder, if it is an artifact and not a package."""
    artifact_depends: Sequence[str] = ()

    def facts(self) -> Facts:
        peak = self._matches(r"^VmHWM:\s*(\d+) kB", "shell grep VmHWM /proc/$PPID/status")
        loaded = self.machine.run(["ldd", "-r", self.path], timeout=PROBE_SECONDS)
        depends, packages = self._packaging()
        return Facts(
            configuration=self._matches(r"(?<!\S)--\w\S*", "show configuration"),
            architectures=sorted(ask_gdb(self.machine, self.path).all_architectures) or None,
            # A line is "name, alias, alias -- summary".
            commands=self._matches(r"^([^\s,][^,\n]*?)(?:,[^\n]*?)? -- ", "help all"),
            libraries=sorted(re.findall(r"^\s*(\S+) => ", loaded.output, re.MULTILINE))
            if loaded.ok
            else None,
            depends=depends,
            packages=packages,
            memory=int(peak[0]) * 1024 if peak else None,
            dbgapi=self._dbgapi() if "librocm-dbgapi" in loaded.output else None,
            link_errors=re.findall(
                r"(?:undefined symbol: |\S+ => not found|version \S+ not found).*", loaded.output
            ),
        )

    def time_starts(self) -> list[tuple[float, float]]:
        """Wall and CPU seconds of each start. A shell times them, to leave out the engine."""
        argv = ["bash", "-c", _TIME_STARTS, "bash", self.path, str(STARTS_PER_ROUND)]
        result = self.machine.run(argv, env={"LC_ALL": "C.UTF-8"}, timeout=PROBE_SECONDS)
        rows = re.findall(r"^started (\S+) (\S+) (\S+)$", result.output, re.MULTILINE) if result.ok else []
        return [(float(wall), float(user) + float(system)) for wall, user, system in rows[1:]]

    def _matches(self, pattern: str, command: str) -> list[str] | None:
        argv = [self.path, "-nx", "-batch", "-ex", command]
        result = self.machine.run(argv, env={"LC_ALL": "C.UTF-8"}, timeout=PROBE_SECONDS)
        return sorted(set(re.findall(pattern, result.output, re.MULTILINE))) if result.ok else None

    def _dbgapi(self) -> DbgapiVersions | None:
        commands = (word for command in _FAKE_DBGAPI_VERSION for word in ("-ex", command))
        argv = [self.path, "-nx", "-batch", *commands, "--args", self.path, "-nx", "-batch"]
        output = self.machine.run(argv, env={"LC_ALL": "C.UTF-8"}, timeout=PROBE_SECONDS).output
        major = re.search(r"^\$1 = (\d+)", output, re.MULTILINE)
        rest = re.search(r"mismatch, got -1(\.\d+\.\d+), need (\d+\.\d+)", output)
        return DbgapiVersions(rest[2], major[1] + rest[1]) if major and rest else None

    def _packaging(self) -> tuple[list[str] | None, dict[str, int] | None]:
        installed = DpkgStatus.on(self.machine)
        package = _owner(self.machine, self.path)
        if package and package in installed.packages:
            return installed.depends(package), installed.closure([package])
        if self.prefix:
            usage = self.machine.run(["du", "--summarize", "--bytes", self.prefix]).output
            own = {"(the artifact)": int(usage.split()[0])}
            return list(self.artifact_depends), own | installed.closure(self.artifact_depends)
        return None, None


def time_start_up(gdbs: Sequence[GdbProbe]) -> list[StartUp | None]:
    """The GDBs' runs are interleaved, so that other work on the machine slows them alike."""
    samples: list[list[tuple[float, float]]] = [[] for _ in gdbs]
    for _ in range(ROUNDS):
        for gdb, own in zip(gdbs, samples, strict=True):
            own += gdb.time_starts()
    return [
        StartUp(*(round(statistics.median(column) * 1000, 1) for column in zip(*own, strict=True)))
        if own
        else None
        for own in samples
    ]


@dataclass(frozen=True)
class DpkgStatus:
    """The packages that are installed on a machine."""

    packages: dict[str, Deb822]

    @classmethod
    def on(cls, machine: Machine) -> "DpkgStatus":
        """No packages, if the machine has no dpkg."""
        layout = "".join(f"{field}: ${{{field}}}\n" for field in _DPKG_FIELDS)
        listing = machine.run(["dpkg-query", "--show", f"--showformat={layout}\n"])
        return cls.parse(listing.output if listing.ok else "")

    @classmethod
    def parse(cls, status: str) -> "DpkgStatus":
        records = Deb822.iter_paragraphs(status, use_apt_pkg=False)
        return cls({each["Package"]: each for each in records if each["Status"].endswith(" installed")})

    def depends(self, package: str) -> list[str]:
        return list(relations(self.packages[package], *DEPENDS))

    def closure(self, roots: Iterable[str]) -> dict[str, int]:
        """The size in bytes of each package that the roots need, themselves included."""
        providers = {
            provided: name
            for name, record in self.packages.items()
            for provided in related_packages(record, "Provides")
        } | {name: name for name in self.packages}
        sizes: dict[str, int] = {}
        wanted = [[root] for root in roots]
        while wanted:
            name = next((providers[each] for each in wanted.pop() if each in providers), None)
            if name and name not in sizes:
                sizes[name] = int(self.packages[name].get("Installed-Size") or 0) * 1024
                wanted += relations(self.packages[name], *DEPENDS).values()
        return sizes


def _owner(machine: Machine, path: str) -> str | None:
    """The package that a file belongs to."""
    found = machine.run(["sh", "-c", 'dpkg-query --search "$(realpath "$1")"', "sh", path])
    return found.output.splitlines()[-1].partition(":")[0] if found.ok else None
