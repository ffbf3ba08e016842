"""All that the doctor knows of a machine, and the copy of it that goes into a bug report."""

import re
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from gdbproof.errors import BadInput
from gdbproof.gpu.gdb_info import GdbInfo
from gdbproof.gpu.system import PATTERNS, Device, GpuSystem, read_files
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
    embedded: bool = False


class Debugger(Struct, frozen=True):
    path: str
    library: str | None
    """The librocm-dbgapi that it loads."""
    session: str
    """What it printed while it ran a trivial program."""
    info: GdbInfo | None = None
    """Missing only from copies that version 0.1.0 saved; `load` fills it in."""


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
    """The errno of a trial call, or 0."""
    free_bytes: dict[str, int] | None = None
    engine: EngineFacts | None = None
    debuggers: dict[str, Debugger] | None = None

    @property
    def system(self) -> GpuSystem:
        return GpuSystem(self.files, self.devices or {}, self.kfd_version)

    @property
    def can_isolate(self) -> bool:
        """Whether the engine can keep a GPU from the debugger, which takes a device cgroup."""
        return bool(self.engine and self.engine.state == "ready" and not self.engine.rootless)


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
    debuggers = observation.debuggers and {
        name: _upgraded(each) for name, each in observation.debuggers.items()
    }
    return replace(observation, files=read_files(folder, PATTERNS + MACHINE_FILES), debuggers=debuggers)


def _upgraded(debugger: Debugger) -> Debugger:
    """In an old copy, the session shows the version and sets each GPU's architecture."""
    banner = re.search(r"^GNU gdb .*", debugger.session, re.MULTILINE)
    known = re.findall(r'architecture is (?:set to|assumed to be) "?amdgcn:(gfx\w+)', debugger.session)
    info = GdbInfo(banner=banner[0] if banner else "", architectures=tuple(known))
    return replace(debugger, info=debugger.info or info)
