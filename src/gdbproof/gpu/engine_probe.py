"""A container that reads the GPUs of the engine's machine before any is chosen, and then holds the locks."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gdbproof.engine import Container, ContainerOptions, Engine
from gdbproof.engine.client import is_podman_before
from gdbproof.errors import NotReady
from gdbproof.gpu.choice import Unavailable
from gdbproof.gpu.obstacles import Obstacle, absence_obstacle, device_obstacle
from gdbproof.gpu.passthrough import DRI, Passthrough, UserOptions
from gdbproof.gpu.system import KFD, GpuSystem, gpu_root, read_container_system, under

MACHINE_DRI = "/gdbproof/dri"
"""Where the probe has the machine's own /dev/dri."""
_SWAPPED_ROOT = "/gdbproof/root"

# The first versions of Podman whose Docker API reads these. Older ones ignore them without an error.
_PODMAN_WITH_ANNOTATIONS = (5, 1)
_PODMAN_WITH_CDI = (5, 4)


@dataclass(frozen=True)
class EngineProbe:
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
    equipped["binds"] += [*mounts, f"{under(root, DRI)}:{MACHINE_DRI}:ro"]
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
