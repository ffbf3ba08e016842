"""The fixtures that checks are written with."""

import pytest

from gdbproof.errors import NotReady
from gdbproof.files import sha256
from gdbproof.machine import Machine
from gdbproof.results import LEVELS, Level
from gdbproof.verify.gdb import Gdb
from gdbproof.verify.session import Session
from gdbproof.verify.targets import Subject
from gdbproof.verify.traits import Traits
from gdbproof.verify.workbench import Workbench

NO_SUPPORT = "this GDB has no AMD GPU support"

SESSION = pytest.StashKey[Session]()
CHECK_ID = pytest.StashKey[str]()
SICK_GPU = pytest.StashKey[NotReady]()
WORKBENCH = pytest.StashKey[Workbench]()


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
def machine(session: Session) -> Machine:
    return session.testbed.join()


@pytest.fixture
def traits(session: Session, subject: Subject) -> Traits:
    return session.traits[subject.gdb]


@pytest.fixture
def gpu_support(subject: Subject, traits: Traits) -> None:
    """Without the feature, the checks that need it fail for one reason, and the report groups them."""
    if not subject.banner:
        pytest.fail("GDB does not start")
    if traits.featureless:
        pytest.fail(NO_SUPPORT)


@pytest.fixture(autouse=True)
def level(request: pytest.FixtureRequest, session: Session, subject: Subject) -> Level:
    """The check's level. The gpu level is skipped where there is no GPU."""
    found = level_of(request.node)
    if found == "gpu" and not session.gpus:
        pytest.skip(session.no_gpu_reason)
    if found == "gpu" and SICK_GPU in request.config.stash:
        raise request.config.stash[SICK_GPU]  # Or each check would wait for it in turn.
    if found in ("code-object", "gpu"):
        request.getfixturevalue("gpu_support")
    return found


@pytest.fixture
def workbench(request: pytest.FixtureRequest, session: Session, machine: Machine) -> Workbench:
    name = sha256(f"{request.node.stash[CHECK_ID]} {session.attempt}".encode())[:12]
    bench = request.node.stash[WORKBENCH] = Workbench(machine, session, f"{session.folder}/{name}")
    return bench


@pytest.fixture
def gdb(subject: Subject, workbench: Workbench, session: Session, level: Level) -> Gdb:
    return Gdb(subject, workbench, launcher=session.launcher if level == "gpu" else ())
