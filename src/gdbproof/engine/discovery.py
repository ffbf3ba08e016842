"""Choosing the engine: the one named, else a local one, else the embedded one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gdbproof.cache import Cache
from gdbproof.engine.api import connect
from gdbproof.engine.client import Engine
from gdbproof.engine.embedded import embedded_engine
from gdbproof.engine.runs import Run
from gdbproof.errors import NotReady

EMBEDDED = "embedded"


def find_engine(named: str | None) -> str:
    """The address of the engine that a run would use, or EMBEDDED."""
    if named := named or os.environ.get("DOCKER_HOST"):
        return named
    sockets = ["/var/run/docker.sock", "/run/podman/podman.sock"]
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        sockets += [f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock"]
    for socket in sockets:
        if os.access(Path(socket), os.W_OK):
            with suppress(NotReady):
                connect(f"unix://{socket}").close()
                return f"unix://{socket}"
    return EMBEDDED


@contextmanager
def open_engine(named: str | None, cache: Cache) -> Iterator[Engine]:
    with ExitStack() as stack:
        run = stack.enter_context(Run.begin(cache))
        url = find_engine(named)
        if url == EMBEDDED:
            url = stack.enter_context(embedded_engine(run))
        engine = Engine(url, run)
        stack.callback(engine.api.close)
        engine.remove_leftovers()
        try:
            yield engine
        except BaseException:
            # An interrupt can fall between a container's creation and the block that would remove it.
            with suppress(NotReady):
                engine.remove_leftovers(own=True)
            raise
