"""Choosing what gives a run its GPU: a launcher, hardware, the simulator, or nothing."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

from gdbproof.causes.catalogue import finding
from gdbproof.errors import BadInput, NotReady
from gdbproof.gpu.choice import NoSuchGpu, Unavailable, check_wishes
from gdbproof.gpu.container_options import parse_options
from gdbproof.gpu.hardware import claim_hardware
from gdbproof.gpu.obstacles import NO_DRIVER, debuggable_card
from gdbproof.gpu.passthrough import Passthrough
from gdbproof.gpu.provider import GpuOptions, GpuProvider, Launcher, NoGpu
from gdbproof.gpu.simulator import CHIPS, DEFAULT_CHIP, Simulator, check_architectures
from gdbproof.gpu.system import gpu_root, read_local_system
from gdbproof.gpu.visibility import show_only
from gdbproof.support import progress
from gdbproof.workspace import Workspace


def check_gpu_options(options: GpuOptions) -> None:
    """Refuse what is wrong in the options themselves. This needs no engine."""
    check_wishes(options.gpus)
    parse_options(options.container_options)
    if options.launcher and not all(wish.startswith("gfx") for wish in options.gpus):
        hint = f"name the architecture that it emulates: --gpu {DEFAULT_CHIP}"
        raise BadInput("with --launcher, --gpu cannot choose among this machine's GPUs", hint=hint)
    if options.simulate:
        check_architectures(options.simulate)
        rivals = {
            "--no-simulate": options.no_simulate,
            "--require-gpu, which means hardware": options.require_gpu,
            "--gpu, which chooses hardware": options.gpus,
            "--launcher": options.launcher,
        }
        if rival := next((name for name, given in rivals.items() if given), None):
            raise BadInput(f"--simulate cannot go with {rival}", hint="leave one of them out")


def needs_hardware(options: GpuOptions) -> bool:
    return bool(options.require_gpu or options.gpus) and not options.launcher


def expects_hardware(options: GpuOptions) -> bool:
    """Whether a run that gets no real GPU will end for that reason, as far as this machine can tell."""
    if options.launcher or options.simulate or options.no_simulate or needs_hardware(options):
        return needs_hardware(options)
    return bool(debuggable_card(read_local_system(gpu_root())))


@contextmanager
def claim_gpus(
    workspace: Workspace, options: GpuOptions, image: str | None, known: Collection[str] = ()
) -> Iterator[GpuProvider]:
    """Hold the run's GPUs. `image` is one that the engine has, or None if the checks run on this machine.

    Unless the user named a GPU, hardware is chosen among the `known` architectures, if any are given.
    """
    check_gpu_options(options)
    with ExitStack() as held:
        yield _choose(held, workspace, options, image, known)


def _choose(
    held: ExitStack, workspace: Workspace, options: GpuOptions, image: str | None, known: Collection[str]
) -> GpuProvider:
    user = parse_options(options.container_options)
    no_devices = Passthrough(user).host_config()
    if options.launcher:
        architectures = options.gpus or (DEFAULT_CHIP,)
        return Launcher(
            host_config=no_devices, env=user.env, command=options.launcher, architectures=architectures
        )
    no_hardware = None
    if not options.simulate:
        try:
            return held.enter_context(claim_hardware(workspace, options, image, known))
        except Unavailable as lack:
            no_hardware = _accept_no_hardware(lack, options, known)
        if options.no_simulate:
            return NoGpu(host_config=no_devices, env=user.env, reason=no_hardware)
    architectures = options.simulate or (DEFAULT_CHIP,)
    # Programs must see the GPUs that run kernels, whatever this machine's environment hides.
    runnable = [index for index, arch in enumerate(architectures) if arch in CHIPS]
    env = user.env | show_only(runnable, {} if image else os.environ)
    return Simulator(host_config=no_devices, env=env, architectures=architectures, no_hardware=no_hardware)


def _accept_no_hardware(lack: Unavailable, options: GpuOptions, known: Collection[str]) -> str:
    """The reason why there is no hardware. Raises if the user asked for some, or has some and expects it."""
    obstacle = lack.obstacle
    if isinstance(lack, NoSuchGpu) and not options.require_gpu:
        raise BadInput(obstacle.line, hint="name one of those with --gpu, by its index or architecture")
    why, remedy = f"{obstacle.line} ({obstacle.cause})", finding(obstacle.cause, obstacle.line).remedy
    if needs_hardware(options):
        raise NotReady(f"no GPU can be debugged: {why}", hint=remedy)
    if not options.no_simulate and (card := debuggable_card(lack.system, known)):
        hint = f"{remedy} To leave the card aside, pass --simulate {DEFAULT_CHIP}."
        raise NotReady(f"{card} is out of reach: {why}", hint=hint)
    if obstacle != NO_DRIVER:
        progress.warn(f"no GPU can be debugged: {obstacle.line}; `gdbproof doctor` has the cure")
    return obstacle.line
