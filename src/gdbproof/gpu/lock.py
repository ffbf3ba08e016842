"""One job at a time on a GPU.

The lock is flock(2) on the GPU's render node. Whoever may use the GPU may take it, it needs no shared
folder, and the kernel frees it however its holder ends.
"""

import fcntl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from gdbproof.engine import Container
from gdbproof.errors import NotReady
from gdbproof.gpu.choice import Choice
from gdbproof.gpu.topology import Gpu
from gdbproof.support import progress

RETRY_SECONDS = 0.5
TryLock = Callable[[Sequence[Gpu]], bool]
"""Takes all of these GPUs or none, so that two jobs never wait for each other."""

# Each line of input names nodes to try. Once it has them, the innermost shell waits for the input to end.
_HOLDER = """
exec 2>&1
while read -r nodes; do
    set -- sh -c 'echo held; read -r _'
    for node in $nodes; do set -- flock --nonblock --conflict-exit-code 75 "$node" "$@"; done
    "$@"
    [ $? = 75 ] && echo busy || exit
done
"""


def first_free(choices: Sequence[Choice], also: Sequence[Gpu], try_lock: TryLock) -> Choice:
    """Lock the first choice that is free, together with the GPUs in `also`. Waits if none is free."""

    def take() -> Choice | None:
        return next((choice for choice in choices if try_lock([*choice, *also])), None)

    if choice := take():
        return choice
    names = dict.fromkeys(map(str, (*choices[0], *also)))
    with progress.step(f"waiting for another job that is using {' or '.join(names)}"):
        while not (choice := take()):
            time.sleep(RETRY_SECONDS)
    return choice


def _names(gpus: Sequence[Gpu]) -> list[str]:
    """Each node once, since a second lock on it would fail; in one order, so that one of two jobs wins."""
    return sorted({f"renderD{gpu.render_minor}" for gpu in gpus})


@contextmanager
def local_locks(folder: Path) -> Iterator[TryLock]:
    with ExitStack() as held:

        def try_lock(gpus: Sequence[Gpu]) -> bool:
            try:
                for name in _names(gpus):
                    node = held.enter_context((folder / name).open("rb", buffering=0))
                    fcntl.flock(node, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                held.close()
                return False
            return True

        yield try_lock


@contextmanager
def container_locks(container: Container, folder: str) -> Iterator[TryLock]:
    """Locks on the engine's machine, whose own /dev/dri is mounted at `folder`.

    A node that --device made would not do: it is a new file, which no other job sees.
    """

    with closing(container.start(["sh", "-c", _HOLDER], cwd=folder, stdin=True)) as holder:

        def try_lock(gpus: Sequence[Gpu]) -> bool:
            holder.send(f"{' '.join(_names(gpus))}\n".encode())
            answer = b""
            while not answer.endswith(b"\n") and (frame := holder.receive()):
                answer += frame[1]
            if answer not in (b"held\n", b"busy\n"):
                raise NotReady(
                    f"could not lock {gpus[0]}: {answer.decode(errors='replace').strip() or 'no answer'}",
                    hint="the testbed's image needs flock, from util-linux",
                )
            return answer == b"held\n"

        yield try_lock
