"""Choosing what gives a run its GPU: a launcher, hardware, the simulator, or nothing."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

from gdbproof.causes.catalogue import finding
from gdbproof.errors import BadInput, NotReady
from gdbproof.gpu.choice import NoSuchGpu, Unavailable, show_only
from gdbproof.gpu.hardware import claim_hardware
from gdbproof.gpu.obstacles import NO_DRIVER, debuggable_card
from gdbproof.gpu.passthrough import Passthrough
from gdbproof.gpu.provider import NO_PTRACE, GpuProvider, Launcher, NoGpu
from gdbproof.gpu.request import GpuRequest
from gdbproof.gpu.simulator import CHIPS, DEFAULT_CHIP, Simulator
from gdbproof.gpu.system import gpu_root, read_local_system
from gdbproof.support import progress
from gdbproof.workspace import Workspace


def expects_hardware(request: GpuRequest) -> bool:
    """Whether a run that gets no real GPU will end for that reason, as far as this machine can tell."""
    if request.launcher or request.simulated or request.no_simulate or request.needs_hardware:
        return request.needs_hardware
    return bool(debuggable_card(read_local_system(gpu_root())))


def expects_simulator(request: GpuRequest) -> bool:
    return not (request.launcher or request.no_simulate or expects_hardware(request))


@contextmanager
def claim_gpus(
    workspace: Workspace, request: GpuRequest, image: str | None, known: Collection[str] = ()
) -> Iterator[GpuProvider]:
    """Hold the run's GPUs. `image` is one that the engine has, or None if the checks run on this machine.

    Unless the user named a GPU, hardware is chosen among the `known` architectures, if any are given.
    """
    with ExitStack() as held:
        yield _choose(held, workspace, request, image, known)


def _choose(
    held: ExitStack, workspace: Workspace, request: GpuRequest, image: str | None, known: Collection[str]
) -> GpuProvider:
    user = request.container
    no_devices = Passthrough(user).host_config()
    if workspace.foreign_cpu:
        return NoGpu(host_config=no_devices, env=user.env, reason=NO_PTRACE)
    if request.launcher:
        architectures = request.gpus or (DEFAULT_CHIP,)
        return Launcher(
            host_config=no_devices, env=user.env, command=request.launcher, architectures=architectures
        )
    no_hardware = None
    if not request.simulated:
        try:
            return held.enter_context(claim_hardware(workspace, request, image, known))
        except Unavailable as lack:
            no_hardware = _accept_no_hardware(lack, request, known)
        if request.no_simulate:
            return NoGpu(host_config=no_devices, env=user.env, reason=no_hardware)
    architectures = request.simulated or (DEFAULT_CHIP,)
    # Programs must see the GPUs that run kernels, whatever this machine's environment hides.
    runnable = [index for index, arch in enumerate(architectures) if arch in CHIPS]
    env = user.env | show_only(runnable, {} if image else os.environ)
    return Simulator(
        host_config=no_devices,
        env=env,
        architectures=architectures,
        seed=request.simulate_seed,
        no_hardware=no_hardware,
    )


def _accept_no_hardware(lack: Unavailable, request: GpuRequest, known: Collection[str]) -> str:
    """The reason why there is no hardware. Raises if the user asked for some, or has some and expects it."""
    obstacle = lack.obstacle
    if isinstance(lack, NoSuchGpu) and not request.require_gpu:
        raise BadInput(obstacle.line, hint="name one of those with --gpu, by its index or architecture")
    why, remedy = f"{obstacle.line} ({obstacle.cause})", finding(obstacle.cause, obstacle.line).remedy
    if request.needs_hardware:
        raise NotReady(f"no GPU can be debugged: {why}", hint=remedy)
    if not request.no_simulate and (card := debuggable_card(lack.system, known)):
        hint = f"{remedy} To leave the card aside, pass --simulate {DEFAULT_CHIP}."
        raise NotReady(f"{card} is out of reach: {why}", hint=hint)
    if obstacle != NO_DRIVER:
        progress.warn(f"no GPU can be debugged: {obstacle.line}; `gdbproof doctor` has the cure")
    return obstacle.line
