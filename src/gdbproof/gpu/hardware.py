"""Finding, choosing and locking the GPUs of one run, on this machine or on the engine's.

A debugger sees every GPU that the device cgroup allows, and ROCR_VISIBLE_DEVICES hides none from it. So
unless the testbed's cgroup allows only the chosen GPUs, the others count too.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gdbproof.cache import Cache
from gdbproof.engine import Container, ContainerOptions, Engine
from gdbproof.engine.client import is_podman_before
from gdbproof.errors import NotReady
from gdbproof.gpu.choice import Choice, Unavailable, choices, disguises, show_only
from gdbproof.gpu.lock import container_locks, first_free, local_locks
from gdbproof.gpu.obstacles import Obstacle, absence_obstacle, device_obstacle
from gdbproof.gpu.passthrough import DRI, Passthrough, UserOptions
from gdbproof.gpu.provider import GpuDevice, GpuProvider, GpuSetup
from gdbproof.gpu.request import GpuRequest
from gdbproof.gpu.system import (
    DKMS_VERSION,
    KERNEL,
    KFD,
    GpuSystem,
    gpu_root,
    read_container_system,
    read_local_system,
    under,
)
from gdbproof.gpu.topology import Gpu
from gdbproof.provenance import CardRecord, GpuRecord
from gdbproof.support import progress
from gdbproof.support.machine import Machine
from gdbproof.workspace import Workspace

_MACHINE_DRI = "/gdbproof/dri"
"""Where the probe has the machine's own /dev/dri."""
_SIMULATOR_VARIABLE = "GDBPROOF_SIMULATOR_ROOT"  # From simulator/preload/protocol.h.
_SWAPPED_ROOT = "/gdbproof/root"

# The first versions of Podman whose Docker API reads these. Older ones ignore them without an error.
_PODMAN_WITH_ANNOTATIONS = (5, 1)
_PODMAN_WITH_CDI = (5, 4)


@dataclass(frozen=True, kw_only=True)
class Hardware(GpuProvider):
    gpus: tuple[Gpu, ...]
    others: tuple[Gpu, ...]
    """The GPUs that the debugger sees too, although programs are kept off them."""
    provenance: GpuRecord

    def set_up(self, machine: Machine, folder: str, cache: Cache) -> GpuSetup:
        # The driver turns precise memory on for all of a process's GPUs or for none.
        precise_memory = all(gpu.precise_memory for gpu in (*self.gpus, *self.others))
        devices = tuple(GpuDevice(gpu.arch, precise_memory) for gpu in self.gpus)
        # Made-up nodes, or a run that is itself under the simulator, must never be reported as hardware.
        is_real = gpu_root() == Path("/") and not machine.run(["printenv", _SIMULATOR_VARIABLE]).ok
        return GpuSetup(
            kind="hardware" if is_real else "stand-in", devices=devices, provenance=self.provenance
        )


@contextmanager
def claim_hardware(
    workspace: Workspace, request: GpuRequest, image: str | None, known_architectures: Collection[str] = ()
) -> Iterator[Hardware]:
    """Lock GPUs on the engine's machine, or with no `image` on this one. May raise Unavailable.

    If `known_architectures` has any, the default GPU is of one of them.
    """
    with ExitStack() as held:
        if image is None:
            yield _claim_locally(held, request, known_architectures)
        else:
            yield _claim_on_engine(held, workspace.engine, request, image, known_architectures)


def _claim_locally(held: ExitStack, request: GpuRequest, known: Collection[str]) -> Hardware:
    system = read_local_system(gpu_root())
    candidates = choices(system, request.gpus, os.environ, isolated=False, known_architectures=known)
    if overrides := [f"{name}={value}" for name, value in disguises(os.environ).items()]:
        raise Unavailable(Obstacle("gfx-override", f"{overrides[0]} disguises the GPU"), system)
    locks = held.enter_context(local_locks(under(gpu_root(), DRI)))
    chosen = first_free(candidates, _reserved_by_debugging(system, system.exposed), locks)
    others = tuple(gpu for gpu in system.exposed if gpu not in chosen)
    return Hardware(
        gpus=chosen,
        others=others,
        env=show_only([system.numbered.index(gpu) for gpu in chosen], os.environ),
        provenance=_provenance(system, chosen, others, system.text(KERNEL)),
    )


def _claim_on_engine(
    held: ExitStack, engine: Engine, request: GpuRequest, image: str, known: Collection[str]
) -> Hardware:
    # A socket nearly always leads to this machine's kernel, and then no container is needed to see the lack.
    is_optional = not (engine.is_remote or request.needs_hardware)
    if is_optional and (obstacle := absence_obstacle(local := read_local_system(gpu_root()))):
        raise Unavailable(obstacle, local)

    user = request.container
    probe = held.enter_context(probe_engine(engine, image, user))
    system, passthrough = probe.system, probe.passthrough
    isolated = passthrough.isolates
    candidates = choices(system, request.gpus, os.environ, isolated=isolated, known_architectures=known)
    exposed = () if isolated else system.exposed
    locks = held.enter_context(container_locks(probe.container, _MACHINE_DRI))
    chosen = first_free(candidates, _reserved_by_debugging(system, exposed), locks)
    others = tuple(gpu for gpu in exposed if gpu not in chosen)
    nodes = [KFD, *(gpu.render_node for gpu in chosen if gpu.render_node)]
    # The runtime counts only the GPUs whose nodes the container has.
    inside = [gpu for gpu in system.numbered if gpu in chosen or passthrough.gives(DRI)]
    return Hardware(
        gpus=chosen,
        others=others,
        host_config=passthrough.host_config(nodes, (system.devices[node].group for node in nodes)),
        env=user.env | show_only([inside.index(gpu) for gpu in chosen], {}),
        provenance=_provenance(system, chosen, others, engine.info.kernel),
    )


def _reserved_by_debugging(system: GpuSystem, exposed: Sequence[Gpu]) -> list[Gpu]:
    """The driver reserves every single-debugger GPU of a debugged process, used or not. Those need locks."""
    reserved = []
    for gpu in (gpu for gpu in exposed if gpu.single_debugger and gpu.render_node):
        if obstacle := device_obstacle(system, str(gpu.render_node)):
            progress.warn(f"debugging also reserves {gpu}, which cannot be locked: {obstacle.line}")
        else:
            reserved.append(gpu)
    return reserved


def _provenance(system: GpuSystem, chosen: Choice, others: Choice, kernel: str | None) -> GpuRecord:
    return GpuRecord(
        kernel=kernel,
        driver=f"amdgpu {system.text(DKMS_VERSION) or 'of the kernel'}",
        kfd_version="{}.{}".format(*system.kfd_version) if system.kfd_version else None,
        gpus=tuple(map(_card_record, chosen)),
        other_gpus=tuple(map(_card_record, others)),
    )


def _card_record(gpu: Gpu) -> CardRecord:
    return CardRecord(
        node=gpu.node,
        arch=gpu.arch,
        firmware=gpu.firmware,
        pci_device=f"{gpu.pci_device:04x}" if gpu.pci_device else None,
        render_node=gpu.render_node,
        precise_memory=gpu.precise_memory,
    )


@dataclass(frozen=True)
class EngineProbe:
    """A container that reads the GPUs of the engine's machine before any is chosen, then holds the locks."""

    container: Container
    system: GpuSystem
    passthrough: Passthrough


def dropped_groups_obstacle(engine_description: str) -> Obstacle | None:
    """For a rootless engine: whether it ignores the request to keep the user's groups."""
    if is_podman_before(engine_description, _PODMAN_WITH_ANNOTATIONS):
        line = f"{engine_description} ignores keep-groups when it comes through the Docker API"
        return Obstacle("podman-drops-groups", line)
    return None


@contextmanager
def probe_engine(engine: Engine, image: str, user: UserOptions) -> Iterator[EngineProbe]:
    """Raises Unavailable if the engine has no GPU to give."""
    root = gpu_root()
    passthrough = Passthrough(user, root, engine.info.rootless)
    view, mounts = ("/", []) if root == Path("/") else (_SWAPPED_ROOT, [f"{root}:{_SWAPPED_ROOT}:ro"])

    # An engine refuses to start a container with a device that is not there, so look without any first.
    bare = Passthrough(UserOptions()).host_config() | {"binds": mounts}
    with engine.container(image, ContainerOptions(host_config=bare)) as container:
        system = read_container_system(container, view)
    if obstacle := absence_obstacle(system):
        raise Unavailable(obstacle, system)

    # The driver shows a GPU's properties only to a container that has the GPU.
    equipped = passthrough.host_config([KFD, DRI])
    equipped["binds"] += [*mounts, f"{under(root, DRI)}:{_MACHINE_DRI}:ro"]
    with ExitStack() as stack:
        try:
            container = stack.enter_context(engine.container(image, ContainerOptions(host_config=equipped)))
        except NotReady as refusal:
            if user.host_config or user.cdi_devices or "/dev/" not in refusal.message:
                raise
            raise Unavailable(Obstacle("engine-lacks-device", refusal.message), system) from refusal
        system = read_container_system(container, view)
        if obstacle := _ignored_request(engine, user, system):
            raise Unavailable(obstacle, system)
        yield EngineProbe(container, system, passthrough)


def _ignored_request(engine: Engine, user: UserOptions, system: GpuSystem) -> Obstacle | None:
    """Judged by what arrived, since a containers.conf can make up for an old Podman."""
    if user.cdi_devices and KFD not in system.devices:
        line = f"{engine.description} gave no {KFD} for the CDI device {', '.join(user.cdi_devices)}"
        too_old = is_podman_before(engine.description, _PODMAN_WITH_CDI)
        return Obstacle("podman-drops-cdi" if too_old else "cdi-unresolved", line)
    closed = device_obstacle(system, KFD)
    if closed and closed.cause == "rootless-groups" and not engine.is_embedded:
        return dropped_groups_obstacle(engine.description)
    return None
