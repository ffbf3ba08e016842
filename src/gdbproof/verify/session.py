"""What passes between gdbproof and the pytest processes that it starts, as JSON files."""

from typing import Any

from msgspec import Struct

from gdbproof.machine import LocalMachine, Machine
from gdbproof.results import Check, Failure
from gdbproof.verify.targets import Subject
from gdbproof.verify.traits import Traits


class Place(Struct, frozen=True):
    """A container, or with no engine this machine."""

    engine: str | None = None
    container: str = ""

    @classmethod
    def of(cls, machine: Machine) -> "Place":
        if isinstance(machine, LocalMachine):
            return cls()
        from gdbproof.engine import Container

        assert isinstance(machine, Container)
        return cls(machine.url, machine.id)

    def join(self) -> Machine:
        if self.engine is None:
            return LocalMachine()
        from gdbproof.engine import Container

        return Container.join(self.engine, self.container)


class SessionGpu(Struct, frozen=True):
    arch: str
    precise_memory: bool | None = None


class DejagnuTest(Struct, frozen=True):
    path: str
    """From gdb/testsuite."""
    needs_gpu: bool

    def __str__(self) -> str:
        return self.path


class Session(Struct, frozen=True, kw_only=True):
    testbed: Place
    bare: Place | None
    folder: str
    env: dict[str, str]
    tools_id: str | None
    """Stands for the compilers' versions, where an image fixes them."""
    subjects: list[Subject]
    traits: dict[str, Traits]
    """By the path of each subject's GDB."""
    provenance: dict[str, Any]
    gpus: list[SessionGpu]
    no_gpu_reason: str
    launcher: tuple[str, ...]
    scenarios: list[str]
    dejagnu: list[DejagnuTest]
    keyword: str | None
    timeout: float
    update_goldens: bool
    cache: str
    out: str
    outcomes: str
    """The file that gets one Outcome per line."""
    attempt: int = 1
    only: list[str] | None = None
    """The ids to run again."""


class Outcome(Struct, frozen=True):
    order: int
    check: Check
    obstacle: tuple[int, Failure] | None = None
    """The exit code and the error of a fault that is not the GDB's."""
    used_gpu: bool = False
    """GDB ran in a check of the gpu level, and was judged by it."""
