"""What passes between gdbproof and the pytest processes that it starts, as JSON files."""

from typing import Any

from msgspec import Struct

from gdbproof.engine import Container
from gdbproof.gpu.provider import GpuSetup
from gdbproof.results import Check, Failure
from gdbproof.support.machine import LocalMachine, Machine
from gdbproof.testbed.targets import InstalledGdb


class Place(Struct, frozen=True):
    """A container, or with no engine this machine."""

    engine: str | None = None
    container: str = ""

    @classmethod
    def of(cls, machine: Machine) -> "Place":
        if isinstance(machine, LocalMachine):
            return cls()

        assert isinstance(machine, Container)
        return cls(machine.url, machine.id)

    def join(self) -> Machine:
        if self.engine is None:
            return LocalMachine()

        return Container.join(self.engine, self.container)


class DejagnuTest(Struct, frozen=True):
    path: str
    """From gdb/testsuite."""
    needs_gpu: bool

    def __str__(self) -> str:
        return self.path


class Session(Struct, frozen=True, kw_only=True):
    testbed: Place
    minimal: Place | None
    folder: str
    env: dict[str, str]
    tools_id: str | None
    """Stands for the compilers' versions, where an image fixes them."""
    gdbs: list[InstalledGdb]
    provenance: dict[str, Any]
    gpu: GpuSetup
    scenarios: list[str]
    dejagnu: list[DejagnuTest]
    keyword: str | None
    timeout: float
    update_goldens: bool
    cache: str
    out: str
    records: str
    """The file that gets one CheckRecord per line."""
    attempt: int = 1
    only: list[str] | None = None
    """The ids to run again."""


class CheckRecord(Struct, frozen=True):
    order: int
    check: Check
    obstacle: tuple[int, Failure] | None = None
    """The exit code and the error of a fault that is not the GDB's."""
    used_gpu: bool = False
    """GDB ran in a check of the gpu level, and was judged by it."""
