"""Choosing the engine: the one named, else the Docker context's, else a local one, else the embedded one."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gdbproof.cache import Cache
from gdbproof.engine.api import connect, current_context
from gdbproof.engine.client import Engine, Run
from gdbproof.engine.embedded import embedded_engine, has_storage
from gdbproof.errors import NotReady
from gdbproof.support.files import sha256, write_atomically

EMBEDDED = "embedded"
DISCOVERY_SECONDS = 20


def find_engine(named: str | None) -> str:
    """The address of the engine that a run would use, or EMBEDDED."""
    if named := named or os.environ.get("DOCKER_HOST"):
        return _without_password(named)
    if context := current_context():
        return _without_password(context.url)
    sockets = ["/var/run/docker.sock", "/run/podman/podman.sock"]
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        sockets += [f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock"]
    for socket in sockets:
        if os.access(Path(socket), os.W_OK):
            with suppress(NotReady):
                connect(f"unix://{socket}", DISCOVERY_SECONDS).close()
                return f"unix://{socket}"
    return EMBEDDED


def _without_password(url: str) -> str:
    """No engine takes one, and the address is stored in the cache."""
    return re.sub(r"^(ssh://[^:@/]*):.*@", r"\1@", re.sub(r"^(tcp|https?)://.*@", r"\1://", url))


def _records(cache: Cache) -> dict[Path, str]:
    paths = cache.root.glob("engines/" + "[0-9a-f]" * 16)
    return {path: _without_password(path.read_text(encoding="utf-8", errors="replace")) for path in paths}


def _record(cache: Cache, url: str) -> Path:
    return cache.root / "engines" / sha256(url.encode())[:16]


def used_engines(cache: Cache) -> list[str]:
    """The engines that may hold something of this cache's."""
    addresses = sorted(set(_records(cache).values()))
    return [EMBEDDED, *addresses] if has_storage(cache) else addresses


def forget_engine(cache: Cache, url: str) -> None:
    for path, address in _records(cache).items():
        if address == url:
            path.unlink(missing_ok=True)


@contextmanager
def open_engine(named: str | None, cache: Cache, *, tidy: bool = True) -> Iterator[Engine]:
    """With `tidy`, containers left by killed runs on this cache are removed first."""
    with ExitStack() as stack:
        run = stack.enter_context(Run.begin(cache))
        chosen = find_engine(named)
        url = stack.enter_context(embedded_engine(run, tidy=tidy)) if chosen == EMBEDDED else chosen
        engine = Engine(url, run, is_embedded=chosen == EMBEDDED)
        stack.callback(engine.api.close)
        if chosen != EMBEDDED and not _record(cache, url).exists():
            write_atomically(_record(cache, url), url)
        if tidy:
            engine.remove_leftovers()
        try:
            yield engine
        except BaseException:
            # An interrupt can fall between a container's creation and the block that would remove it.
            with suppress(NotReady):
                engine.remove_leftovers(own=True)
            raise
