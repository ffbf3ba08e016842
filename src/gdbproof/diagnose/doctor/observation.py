"""All that the doctor knows of a machine, and the copy of it that goes into a bug report."""

from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from gdbproof.errors import BadInput
from gdbproof.gpu.host import PATTERNS, Device, GpuHost, read_files
from gdbproof.gpu.topology import NODES
from gdbproof.support.files import MIB, read_text, write_atomically

MEMINFO = "proc/meminfo"
CGROUP_LIMITS = ("sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory/memory.limit_in_bytes")
PTRACE_SCOPE = "proc/sys/kernel/yama/ptrace_scope"
MACHINE_FILES = (MEMINFO, *CGROUP_LIMITS, PTRACE_SCOPE)
LIVE_FACTS = "gdbproof-doctor.json"
LIVE_FACTS_LIMIT = MIB
NODE_LIMIT = 1024


class EngineFacts(Struct, frozen=True):
    description: str
    """What it is, or why it cannot be used."""
    state: Literal["ready", "missing", "failed"] = "ready"
    hint: str = ""
    rootless: bool = False
    runtime: str | None = None
    remote: bool = False


class Debugger(Struct, frozen=True):
    path: str
    library: str | None
    """The librocm-dbgapi that it loads."""
    session: str
    """What it printed on trial."""


class Observation(Struct, frozen=True, kw_only=True):
    """None stands for what was not observed."""

    files: dict[str, str] = field(default_factory=dict)
    devices: dict[str, Device] | None = None
    kfd_version: tuple[int, int] | None = None
    amd_cards: int | None = None
    """How many of AMD's display controllers and accelerators are on the PCI bus."""
    remote_lacks_nodes: str | None = None
    """A remote engine's refusal to give a container the GPU's nodes."""
    groups: tuple[int, ...] | None = None
    variables: dict[str, str] | None = None
    ptrace_error: int | None = None
    """The errno of a real attempt, or 0."""
    free_bytes: dict[str, int] | None = None
    engine: EngineFacts | None = None
    debuggers: dict[str, Debugger] | None = None

    @property
    def host(self) -> GpuHost:
        return GpuHost(self.files, self.devices or {}, self.kfd_version)


def save(observation: Observation, folder: Path) -> None:
    """Files keep their paths, so that this copy and one made by hand are read alike."""
    for path, text in observation.files.items():
        write_atomically(folder / path, text)
    live = msgspec.json.format(msgspec.json.encode(replace(observation, files={})))
    write_atomically(folder / LIVE_FACTS, live.decode() + "\n")


def load(folder: Path) -> Observation:
    if next(islice(folder.glob(f"{NODES}/*"), NODE_LIMIT, None), None):
        raise BadInput(
            f"{folder} has more than {NODE_LIMIT} topology nodes", hint="check that it is the right copy"
        )
    observation = Observation()
    if (path := folder / LIVE_FACTS).is_file():
        try:
            observation = msgspec.json.decode(read_text(path, "copy", LIVE_FACTS_LIMIT), type=Observation)
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInput(
                f"{path} is damaged: {error}",
                hint="remove it, or make a new copy with `gdbproof doctor --save`",
            ) from error
    return replace(observation, files=read_files(folder, PATTERNS + MACHINE_FILES))
