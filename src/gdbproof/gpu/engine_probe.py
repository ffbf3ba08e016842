"""A container that looks at the GPUs of the engine's host before any is chosen, and then holds the locks."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gdbproof.engine import Container, ContainerOptions, Engine
from gdbproof.engine.host import describe_host
from gdbproof.errors import NotReady
from gdbproof.gpu.choice import Unavailable
from gdbproof.gpu.container_options import UserOptions
from gdbproof.gpu.host import KFD, GpuHost, gpu_root, survey_host, under
from gdbproof.gpu.obstacles import NO_DRIVER, NO_GPU, Obstacle
from gdbproof.gpu.passthrough import DRI, Passthrough

HOST_DRI = "/gdbproof/dri"
_SWAPPED_ROOT = "/gdbproof/root"


@dataclass(frozen=True)
class EngineProbe:
    container: Container
    host: GpuHost
    passthrough: Passthrough
    kernel: str | None


@contextmanager
def probe_engine(engine: Engine, image: str, user: UserOptions) -> Iterator[EngineProbe]:
    """Raises Unavailable if the host has no GPU to give."""
    about = describe_host(engine)
    root = gpu_root()
    passthrough = Passthrough(user, root, about.rootless)
    view, mounts = ("/", []) if root == Path("/") else (_SWAPPED_ROOT, [f"{root}:{_SWAPPED_ROOT}:ro"])

    # An engine refuses to start a container with a device that is not there, so look without any first.
    bare = Passthrough(UserOptions()).host_config() | {"binds": mounts}
    with engine.container(image, ContainerOptions(host_config=bare)) as container:
        glimpse = survey_host(container, view)
    if not glimpse.gpus:
        raise Unavailable(NO_GPU if glimpse.has_driver else NO_DRIVER)

    # The driver shows a GPU's properties only to a container that has the GPU.
    equipped = passthrough.host_config([KFD, DRI])
    equipped["binds"] += [*mounts, f"{under(root, DRI)}:{HOST_DRI}:ro"]
    with ExitStack() as stack:
        try:
            container = stack.enter_context(engine.container(image, ContainerOptions(host_config=equipped)))
        except NotReady as refusal:
            if user.host_config or user.cdi_devices or "/dev/" not in refusal.message:
                raise
            raise Unavailable(Obstacle("engine-lacks-device", refusal.message)) from refusal
        host = survey_host(container, view)
        if user.cdi_devices and KFD not in host.devices:  # An engine without CDI may pass over the request.
            line = f"{engine.description} gave no {KFD} for the CDI device {', '.join(user.cdi_devices)}"
            raise Unavailable(Obstacle("cdi-unresolved", line))
        yield EngineProbe(container, host, passthrough, about.kernel)
