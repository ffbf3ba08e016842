"""The fixtures that checks are written with."""

import pytest
from msgspec.structs import replace

from gdbproof.checking.plugin.blame import KERNEL_FAULTS, MemoryState
from gdbproof.checking.plugin.gdb import Gdb
from gdbproof.checking.plugin.limits import Fault, Limit
from gdbproof.checking.plugin.workdir import OutputRule, Unmet, Workdir
from gdbproof.checking.session import DejagnuRun, Session
from gdbproof.errors import NotReady
from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.gpu.provider import NO_PTRACE
from gdbproof.results import LEVELS, Level
from gdbproof.support.files import sha256
from gdbproof.support.machine import Machine
from gdbproof.testbed.targets import InstalledGdb

SUPPORT_COMMAND = "show amdgpu precise-memory"
SUPPORT_RULE = OutputRule("precise memory access reporting is off", True, "this GDB has no AMD GPU support")

SESSION = pytest.StashKey[Session]()
CHECK_ID = pytest.StashKey[str]()
KNOWN = pytest.StashKey[list[Limit | Fault]]()
FAULTY_GPU = pytest.StashKey[NotReady]()
MEMORY_AT_START = pytest.StashKey[MemoryState]()
WORKDIR = pytest.StashKey[Workdir]()
DEJAGNU_RUN = pytest.StashKey[DejagnuRun]()


class MissingFromTestbed(Exception):
    """Skips a check for lack of a GPU or a compiler. If --dejagnu asked for it, the run exits 77."""


def parameters_of(item: pytest.Item) -> dict[str, object]:
    return dict(item.callspec.params) if isinstance(item, pytest.Function) else {}


def level_of(item: pytest.Item) -> Level:
    marker = item.get_closest_marker("level")
    if not marker or marker.args[0] not in LEVELS:
        raise pytest.UsageError(f"{item.nodeid} needs pytest.mark.level() with one of {', '.join(LEVELS)}")
    level: Level = marker.args[0]
    return level


@pytest.fixture(scope="session")
def session(pytestconfig: pytest.Config) -> Session:
    return pytestconfig.stash[SESSION]


@pytest.fixture(scope="session")
def machine(session: Session, pytestconfig: pytest.Config) -> Machine:
    joined = session.testbed.join()
    pytestconfig.stash[MEMORY_AT_START] = MemoryState.of(joined)
    return joined


@pytest.fixture
def gdb_info(installed_gdb: InstalledGdb) -> GdbInfo:
    return installed_gdb.info


@pytest.fixture
def limits(request: pytest.FixtureRequest) -> list[Limit]:
    """The known limits that apply to this check."""
    return [each for each in request.node.stash[KNOWN] if isinstance(each, Limit)]


@pytest.fixture
def gpu_support(installed_gdb: InstalledGdb, gdb_info: GdbInfo) -> None:
    """Without the feature, the checks that need it fail for one reason, and the report groups them."""
    if not installed_gdb.info.banner:
        pytest.fail("GDB does not start")
    if gdb_info.featureless:
        raise Unmet(SUPPORT_RULE)


@pytest.fixture(autouse=True)
def level(request: pytest.FixtureRequest, session: Session, installed_gdb: InstalledGdb) -> Level:
    """The check's level. The gpu level is skipped where there is no GPU."""
    found = level_of(request.node)
    if session.emulated and (found == "host" or request.node.get_closest_marker("runs_a_program")):
        raise MissingFromTestbed(NO_PTRACE)
    if found == "gpu" and not session.gpu.devices:
        raise MissingFromTestbed(session.gpu.reason)
    if found == "gpu" and FAULTY_GPU in request.config.stash:
        raise request.config.stash[FAULTY_GPU]  # Otherwise every later check would wait for it too.
    if found in ("code-object", "gpu"):
        request.getfixturevalue("gpu_support")
    return found


@pytest.fixture
def workdir(request: pytest.FixtureRequest, session: Session, machine: Machine) -> Workdir:
    name = sha256(f"{request.node.stash[CHECK_ID]} {session.attempt}".encode())[:12]
    if slow := request.node.get_closest_marker("time_factor"):
        session = replace(session, timeout=session.timeout * slow.args[0])
    created = request.node.stash[WORKDIR] = Workdir(machine, session, f"{session.folder}/{name}")
    # The checks' own programs fault only on purpose, and most of their stops show a variable in passing.
    created.provoked = {*KERNEL_FAULTS, "kernel-variables-unreadable"}
    return created


@pytest.fixture
def gdb(installed_gdb: InstalledGdb, workdir: Workdir, session: Session, level: Level) -> Gdb:
    return Gdb(installed_gdb, workdir, launcher=session.gpu.wrapper if level == "gpu" else ())
