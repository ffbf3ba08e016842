"""Finding, choosing and locking the GPUs of one run, on this machine or on the engine's."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from gdbproof import progress
from gdbproof.errors import BadInput, NotReady
from gdbproof.gpu.choice import Choice, NoSuchGpu, Unavailable, check_wishes, choices
from gdbproof.gpu.container_options import UserOptions, parse_options
from gdbproof.gpu.host import DKMS_VERSION, KERNEL, KFD, GpuHost, gpu_root, read_host, under
from gdbproof.gpu.obstacles import NO_DRIVER, Obstacle
from gdbproof.gpu.passthrough import DRI, Passthrough
from gdbproof.gpu.topology import NODES, Gpu
from gdbproof.gpu.visibility import disguises, show_only
from gdbproof.verify.gpu_lock import container_locks, first_free, local_locks
from gdbproof.verify.options import HOST_TESTBED, VerifyOptions
from gdbproof.workspace import Workspace


@dataclass(frozen=True)
class GpuAccess:
    gpus: tuple[Gpu, ...] = ()
    reason: str = ""
    """Why there is no GPU."""
    host_config: Mapping[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)


def check_request(options: VerifyOptions) -> None:
    """Refuse all that can be refused with no engine."""
    check_wishes(options.gpus)
    parse_options(options.container_options)
    if options.container_options and options.testbed == HOST_TESTBED:
        raise BadInput("--testbed host has no container for --container-option", hint="leave one of them out")


@contextmanager
def claim_gpus(workspace: Workspace, options: VerifyOptions, image: str | None) -> Iterator[GpuAccess]:
    """Hold the run's GPUs. `image` is one that the engine has, or None if the checks run on this machine."""
    check_request(options)
    user = parse_options(options.container_options)
    with ExitStack() as held:
        try:
            if image is None:
                access = _claim_here(held, options)
            else:
                access = _claim_on_engine(held, workspace, options, image, user)
        except Unavailable as lack:
            held.close()
            access = _without_gpu(lack, options, user)
        yield access


def _claim_here(held: ExitStack, options: VerifyOptions) -> GpuAccess:
    host = read_host(gpu_root())
    candidates = choices(host, options.gpus, os.environ)
    if overrides := [f"{name}={value}" for name, value in disguises(os.environ).items()]:
        raise Unavailable(Obstacle("gfx-override", f"{overrides[0]} disguises the GPU"))
    chosen = first_free(candidates, held.enter_context(local_locks(under(gpu_root(), DRI))))
    env = show_only([host.numbered.index(gpu) for gpu in chosen], os.environ)
    return GpuAccess(chosen, env=env, provenance=_provenance(host, chosen, host.text(KERNEL)))


def _claim_on_engine(
    held: ExitStack, workspace: Workspace, options: VerifyOptions, image: str, user: UserOptions
) -> GpuAccess:
    engine = workspace.engine
    # A socket nearly always leads to this machine's kernel, and then no container is needed to see the lack.
    if not (engine.is_remote or options.require_gpu or options.gpus or (gpu_root() / NODES).is_dir()):
        raise Unavailable(NO_DRIVER)
    from gdbproof.diagnose.scout import HOST_DRI, open_scout

    scout = held.enter_context(open_scout(engine, image, user))
    host, passthrough = scout.host, scout.passthrough
    candidates = choices(host, options.gpus, os.environ)
    chosen = first_free(candidates, held.enter_context(container_locks(scout.container, HOST_DRI)))
    nodes = [KFD, *(gpu.render_node for gpu in chosen if gpu.render_node)]
    # The runtime counts only the GPUs that the container has.
    inside = [gpu for gpu in host.numbered if gpu in chosen or passthrough.gives(DRI)]
    return GpuAccess(
        chosen,
        host_config=passthrough.host_config(nodes, (host.devices[node].group for node in nodes)),
        env=user.env | show_only([inside.index(gpu) for gpu in chosen], {}),
        provenance=_provenance(host, chosen, scout.kernel),
    )


def _without_gpu(lack: Unavailable, options: VerifyOptions, user: UserOptions) -> GpuAccess:
    obstacle = lack.obstacle
    if isinstance(lack, NoSuchGpu) and not options.require_gpu:
        raise BadInput(obstacle.line, hint="name one of those with --gpu, by its index or architecture")
    if options.require_gpu or options.gpus:
        from gdbproof.diagnose.causes import finding

        remedy = finding(obstacle.cause, obstacle.line).remedy
        raise NotReady(f"no GPU can be debugged: {obstacle.line} ({obstacle.cause})", hint=remedy)
    if obstacle != NO_DRIVER:
        progress.warn(f"no GPU can be debugged: {obstacle.line}; `gdbproof doctor` has the cure")
    return GpuAccess(reason=obstacle.line, host_config=Passthrough(user).host_config(), env=user.env)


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
