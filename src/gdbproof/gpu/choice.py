"""From the user's --gpu options to the sets of GPUs that would do."""

import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from gdbproof.errors import BadInput
from gdbproof.gpu.host import GpuHost
from gdbproof.gpu.obstacles import Obstacle, gpu_obstacle, host_obstacle
from gdbproof.gpu.topology import Gpu
from gdbproof.gpu.visibility import hiding_settings, visible

Choice = tuple[Gpu, ...]
CHOICES_TRIED = 64


class Unavailable(Exception):
    """No GPU will do."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.line)
        self.obstacle = obstacle


class NoSuchGpu(Unavailable):
    """The machine has GPUs, and the one that the user named is not among them."""


def check_wishes(wishes: Sequence[str]) -> None:
    for wish in wishes:
        if not re.fullmatch(r"0|[1-9][0-9]{0,3}|gfx[0-9]{1,2}[0-9a-f]{2}", wish):
            raise BadInput(
                f'--gpu "{wish}" is neither an index nor an architecture',
                hint="name one GPU with each --gpu, as 0 or gfx90a; `gdbproof doctor` lists them",
            )


def choices(host: GpuHost, wishes: Sequence[str], environment: Mapping[str, str]) -> list[Choice]:
    """Each way to meet the wishes, the best first.

    With no wish, any GPU like the first usable one will do: jobs then spread over a machine's GPUs, and
    the architecture that is tested does not depend on which of them happens to be free.
    """
    if obstacle := host_obstacle(host):
        raise Unavailable(obstacle)
    shown = visible(host.numbered, environment)

    def usable(gpus: Sequence[Gpu]) -> list[Gpu]:
        obstacles = {gpu: gpu_obstacle(host, gpu) for gpu in gpus}
        sound = [gpu for gpu in gpus if not obstacles[gpu]]
        if found := [gpu for gpu in shown if gpu in sound]:
            return found
        if sound:
            raise Unavailable(Obstacle("no-gpu", f"{hiding_settings(environment)} hides {sound[0]}"))
        raise Unavailable(next(filter(None, obstacles.values())))

    ways = [
        itertools.combinations(usable(_named(host, wish)), count)
        for wish, count in Counter(wishes or [usable(host.gpus)[0].arch]).items()
    ]
    joined = (sum(way, ()) for way in itertools.product(*(itertools.islice(w, CHOICES_TRIED) for w in ways)))
    distinct = (choice for choice in joined if len(set(choice)) == len(choice))
    if found := list(itertools.islice(distinct, CHOICES_TRIED)):
        return found
    raise _no_such_gpu(host, f"too few usable GPUs for --gpu {' --gpu '.join(wishes)}")


def _named(host: GpuHost, wish: str) -> list[Gpu]:
    if wish.isdigit():
        named = list(host.numbered[int(wish) : int(wish) + 1])
    else:
        named = [gpu for gpu in host.gpus if gpu.arch == wish]
    if not named:
        raise _no_such_gpu(host, f"no GPU {wish}")
    return named


def _no_such_gpu(host: GpuHost, lack: str) -> NoSuchGpu:
    listing = ", ".join(f"{index} ({gpu.arch or 'unknown'})" for index, gpu in enumerate(host.numbered))
    return NoSuchGpu(Obstacle("no-gpu", f"the machine has {lack}; within reach: {listing or 'none'}"))
