"""Which GPUs a run may use: those that --gpu names, and that the runtime's variables do not hide."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from gdbproof.gpu.obstacles import Obstacle, gpu_obstacle, old_gpu_obstacle, system_obstacle
from gdbproof.gpu.system import GpuSystem
from gdbproof.gpu.topology import Gpu

Choice = tuple[Gpu, ...]
CHOICES_TRIED = 64

ROCR_VISIBLE = "ROCR_VISIBLE_DEVICES"
# HIP filters what the runtime shows it once more, by the first of these that has a value.
HIP_VISIBLE = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
OPENCL_VISIBLE = "GPU_DEVICE_ORDINAL"
HIDING = (ROCR_VISIBLE, *HIP_VISIBLE, OPENCL_VISIBLE)
GFX_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


class Unavailable(Exception):
    """No GPU will do."""

    def __init__(self, obstacle: Obstacle, system: GpuSystem) -> None:
        super().__init__(obstacle.line)
        self.obstacle = obstacle
        self.system = system


class NoSuchGpu(Unavailable):
    """The machine has GPUs, and the one that the user named is not among them."""


def choices(
    system: GpuSystem,
    wishes: Sequence[str],
    environment: Mapping[str, str],
    *,
    isolated: bool,
    known_architectures: Collection[str] = (),
) -> list[Choice]:
    """Each set of GPUs that meets the --gpu options (`wishes`), the best first.

    With no option, any GPU of the default architecture will do: jobs then spread over a machine's GPUs, and
    the architecture that is tested does not depend on which of them happens to be free.
    `isolated` says that a device cgroup will keep the other GPUs from the debugger.
    """
    if obstacle := system_obstacle(system) or (None if isolated else old_gpu_obstacle(system.exposed)):
        raise Unavailable(obstacle, system)
    shown = visible(system.numbered, environment)

    def usable(gpus: Sequence[Gpu]) -> list[Gpu]:
        obstacles = {gpu: gpu_obstacle(system, gpu) for gpu in gpus}
        sound = [gpu for gpu in gpus if not obstacles[gpu]]
        if found := [gpu for gpu in shown if gpu in sound]:
            return found
        if sound:
            raise Unavailable(Obstacle("no-gpu", f"{hiding_settings(environment)} hides {sound[0]}"), system)
        raise Unavailable(next(filter(None, obstacles.values())), system)

    wanted = Counter(wishes or [_default_architecture(system, usable(system.gpus), known_architectures)])
    ways = [itertools.combinations(usable(_named(system, wish)), count) for wish, count in wanted.items()]
    joined = (sum(way, ()) for way in itertools.product(*(itertools.islice(w, CHOICES_TRIED) for w in ways)))
    distinct = (choice for choice in joined if len(set(choice)) == len(choice))
    if found := list(itertools.islice(distinct, CHOICES_TRIED)):
        return found
    raise _no_such_gpu(system, f"too few usable GPUs for --gpu {' --gpu '.join(wishes)}")


def _default_architecture(system: GpuSystem, usable: Sequence[Gpu], known: Collection[str]) -> str:
    """That of the first GPU which GDB knows. An integrated GPU that it lacks often comes first."""
    for gpu in usable:
        if gpu.arch in known or not known:
            return gpu.arch
    lacking = " and ".join(dict.fromkeys(gpu.arch for gpu in usable))
    raise Unavailable(
        Obstacle("gpu-arch-unsupported", f"this GDB, or its amd-dbgapi, lacks {lacking}"), system
    )


def _named(system: GpuSystem, wish: str) -> list[Gpu]:
    if wish.isdigit():
        named = list(system.numbered[int(wish) : int(wish) + 1])
    else:
        named = [gpu for gpu in system.gpus if gpu.arch == wish]
    if not named:
        raise _no_such_gpu(system, f"no GPU {wish}")
    return named


def _no_such_gpu(system: GpuSystem, lack: str) -> NoSuchGpu:
    listing = ", ".join(f"{index} ({gpu.arch or 'unknown'})" for index, gpu in enumerate(system.numbered))
    return NoSuchGpu(Obstacle("no-gpu", f"the machine has {lack}; within reach: {listing or 'none'}"), system)


def visible(gpus: Sequence[Gpu], environment: Mapping[str, str]) -> list[Gpu]:
    """The GPUs that a HIP program sees, in the order in which it sees them."""
    seen = _listed(gpus, environment[ROCR_VISIBLE]) if ROCR_VISIBLE in environment else list(gpus)
    listing = next(filter(None, map(environment.get, HIP_VISIBLE)), None)
    return _listed(seen, listing) if listing else seen


def hiding_settings(environment: Mapping[str, str]) -> str:
    return " ".join(f"{name}={environment[name]}" for name in HIDING if name in environment)


def disguises(environment: Mapping[str, str]) -> dict[str, str]:
    """The overrides of an architecture; one can also be set for a single node, as NAME_NODE."""
    return {name: value for name, value in environment.items() if name.startswith(GFX_OVERRIDE) and value}


def show_only(indexes: Sequence[int], environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that leave a program these GPUs, whatever `environment` would have hidden."""
    renumbered = ",".join(map(str, range(len(indexes))))
    inherited = {name: renumbered for name in HIDING if name in environment}
    return inherited | {ROCR_VISIBLE: ",".join(map(str, indexes))}


def _listed(gpus: Sequence[Gpu], listing: str) -> list[Gpu]:
    """A word is an index or the start of a UUID. The first that is wrong or repeated ends the list."""
    found: list[Gpu] = []
    for word in (word.strip().lower() for word in listing.split(",")):
        if re.fullmatch(r"[0-9]{1,9}", word):
            named = list(gpus[int(word) : int(word) + 1])
        else:
            named = [gpu for gpu in gpus if len(word) > 4 and (gpu.uuid or "").lower().startswith(word)]
        if len(named) != 1 or named[0] in found:
            break
        found += named
    return found
