"""Finding, choosing and locking the GPUs of one run, on this machine or on the engine's."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from gdbproof.cache import Cache
from gdbproof.gpu.choice import Choice, Unavailable, choices
from gdbproof.gpu.container_options import UserOptions, parse_options
from gdbproof.gpu.engine_probe import HOST_DRI, probe_engine
from gdbproof.gpu.host import DKMS_VERSION, KERNEL, KFD, GpuHost, gpu_root, read_host, under
from gdbproof.gpu.lock import container_locks, first_free, local_locks
from gdbproof.gpu.obstacles import NO_DRIVER, Obstacle
from gdbproof.gpu.passthrough import DRI
from gdbproof.gpu.provider import GpuDevice, GpuOptions, GpuProvider, GpuSetup
from gdbproof.gpu.topology import NODES, Gpu
from gdbproof.gpu.visibility import disguises, show_only
from gdbproof.support.machine import Machine
from gdbproof.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Hardware(GpuProvider):
    gpus: tuple[Gpu, ...]
    provenance: dict[str, Any]

    def set_up(self, machine: Machine, folder: str, cache: Cache) -> GpuSetup:
        devices = tuple(GpuDevice(gpu.arch, gpu.precise_memory) for gpu in self.gpus)
        return GpuSetup(kind="hardware", devices=devices, provenance=self.provenance)


@contextmanager
def claim_hardware(workspace: Workspace, options: GpuOptions, image: str | None) -> Iterator[Hardware]:
    """Lock GPUs on the engine's machine, or with no `image` on this one. May raise Unavailable."""
    with ExitStack() as held:
        if image is None:
            yield _claim_here(held, options)
        else:
            yield _claim_on_engine(held, workspace, options, image, parse_options(options.container_options))


def _claim_here(held: ExitStack, options: GpuOptions) -> Hardware:
    host = read_host(gpu_root())
    candidates = choices(host, options.gpus, os.environ)
    if overrides := [f"{name}={value}" for name, value in disguises(os.environ).items()]:
        raise Unavailable(Obstacle("gfx-override", f"{overrides[0]} disguises the GPU"))
    chosen = first_free(candidates, held.enter_context(local_locks(under(gpu_root(), DRI))))
    env = show_only([host.numbered.index(gpu) for gpu in chosen], os.environ)
    return Hardware(gpus=chosen, env=env, provenance=_provenance(host, chosen, host.text(KERNEL)))


def _claim_on_engine(
    held: ExitStack, workspace: Workspace, options: GpuOptions, image: str, user: UserOptions
) -> Hardware:
    engine = workspace.engine
    # A socket nearly always leads to this machine's kernel, and then no container is needed to see the lack.
    if not (engine.is_remote or options.require_gpu or options.gpus or (gpu_root() / NODES).is_dir()):
        raise Unavailable(NO_DRIVER)

    probe = held.enter_context(probe_engine(engine, image, user))
    host, passthrough = probe.host, probe.passthrough
    candidates = choices(host, options.gpus, os.environ)
    chosen = first_free(candidates, held.enter_context(container_locks(probe.container, HOST_DRI)))
    nodes = [KFD, *(gpu.render_node for gpu in chosen if gpu.render_node)]
    # The runtime counts only the GPUs that the container has.
    inside = [gpu for gpu in host.numbered if gpu in chosen or passthrough.gives(DRI)]
    return Hardware(
        gpus=chosen,
        host_config=passthrough.host_config(nodes, (host.devices[node].group for node in nodes)),
        env=user.env | show_only([inside.index(gpu) for gpu in chosen], {}),
        provenance=_provenance(host, chosen, probe.kernel),
    )


def _provenance(host: GpuHost, chosen: Choice, kernel: str | None) -> dict[str, Any]:
    return {
        "kernel": kernel,
        "driver": f"amdgpu {host.text(DKMS_VERSION) or 'of the kernel'}",
        "kfd_version": host.kfd_version and "{}.{}".format(*host.kfd_version),
        "gpus": [
            {
                "node": gpu.node,
                "arch": gpu.arch,
                "firmware": gpu.firmware,
                "pci_device": gpu.pci_device and f"{gpu.pci_device:04x}",
                "render_node": gpu.render_node,
                "precise_memory": gpu.precise_memory,
            }
            for gpu in chosen
        ],
    }
