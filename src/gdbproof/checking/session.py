"""What passes between gdbproof and the pytest processes that it starts, as JSON files."""

import fcntl
from pathlib import Path

from msgspec import Struct, json

from gdbproof.engine import Container, ResidentContainer
from gdbproof.gpu.provider import GpuSetup
from gdbproof.results import Check, Failure
from gdbproof.support.machine import LocalMachine, Machine
from gdbproof.testbed.targets import InstalledGdb


class MachineAddress(Struct, frozen=True):
    """Where commands run: a container, or this machine if there is no engine."""

    engine: str | None = None
    container: str = ""
    resident: bool = False

    @classmethod
    def of(cls, machine: Machine) -> "MachineAddress":
        if isinstance(machine, LocalMachine):
            return cls()

        assert isinstance(machine, Container)
        return cls(machine.url, machine.id, isinstance(machine, ResidentContainer))

    def join(self) -> Machine:
        if self.engine is None:
            return LocalMachine()

        return (ResidentContainer if self.resident else Container).join(self.engine, self.container)


class DejagnuTest(Struct, frozen=True):
    path: str
    """Relative to gdb/testsuite."""
    needs_gpu: bool
    needs_personality: bool = False
    """It tests turning off address randomisation, which a container's seccomp profile may forbid."""

    def __str__(self) -> str:
        return self.path


class DejagnuRun(Struct, frozen=True):
    """What runtest wrote for one test."""

    label: str
    """Of the GDB that was tested."""
    summary: str
    log: str
    """The path of a copy of gdb.log on this machine."""


class Session(Struct, frozen=True, kw_only=True):
    testbed: MachineAddress
    minimal: MachineAddress | None
    folder: str
    env: dict[str, str]
    tools_id: str | None
    """The id of the image that the compilers come from, for cache keys."""
    hipcc_flags: tuple[str, ...]
    versions: list[str]
    """The GDB's patches and the testbed's packages, a line each, for reproducers."""
    gdbs: list[InstalledGdb]
    gpu: GpuSetup
    scenarios: list[str]
    dejagnu: list[DejagnuTest]
    keyword: str | None
    timeout: float
    update_goldens: bool
    cache: str
    out: str
    scratch: str
    """A folder on this machine that lasts until the checks' results are gathered."""
    accept: tuple[str, ...] = ()
    fail_fast: bool = False
    jobs: int = 1
    """How many checks the testbed's cores and memory allow at once."""
    emulated: bool = False
    """The GDBs run under qemu-user."""
    attempt: int = 1
    only: list[str] | None = None
    """The ids to run again."""


class CheckRecord(Struct, frozen=True):
    order: int
    check: Check
    obstacle: Failure | None = None
    """A fault that is not the GDB's."""
    used_gpu: bool = False
    """The check is of the gpu level, ran GDB, and passed or failed."""
    scenario: str | None = None
    """The name of the scenario that the check runs."""
    testbed_lacks: bool = False
    """It was skipped because the testbed lacks a GPU or a compiler."""
    dejagnu: DejagnuRun | None = None


def wait_for_session(path: Path) -> Session | None:
    """gdbproof locks the file until it has written the session. None if it ended before that."""
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        return json.decode(text, type=Session) if (text := file.read()) else None


def records_file(session_file: Path) -> Path:
    """It gets one CheckRecord per line."""
    return session_file.with_name("records.jsonl")
