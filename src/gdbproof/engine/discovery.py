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
from gdbproof.platform import dpkg_cpu, local_cpu
from gdbproof.support.files import sha256, write_atomically

EMBEDDED = "embedded"
DISCOVERY_SECONDS = 20


def find_engine(named: str | None) -> str:
    """The address of the engine that a run would use, or EMBEDDED."""
    if url := _configured_engine(named):
        return url
    sockets = ["/var/run/docker.sock", "/run/podman/podman.sock"]
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        sockets += [f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock"]
    for socket in sockets:
        if os.access(Path(socket), os.W_OK):
            with suppress(NotReady):
                connect(f"unix://{socket}", DISCOVERY_SECONDS).close()
                return f"unix://{socket}"
    return EMBEDDED


def _configured_engine(named: str | None) -> str | None:
    if named := named or os.environ.get("DOCKER_HOST"):
        return _without_password(named)
    context = current_context()
    return _without_password(context.url) if context else None


def engine_cpu(named: str | None, cache: Cache) -> str:
    """dpkg's name for it. A remote engine is asked only once, so that cache keys need no engine."""
    url = _configured_engine(named)
    if url is None or url == EMBEDDED:
        return local_cpu()
    with suppress(FileNotFoundError):
        return dpkg_cpu(_record(cache, url).with_suffix(".cpu").read_text())
    if url.startswith("unix:"):
        return local_cpu()
    with open_engine(url, cache, tidy=False) as engine:
        return _remember_cpu(engine)


def require_cpu(engine: Engine, cpu: str) -> None:
    """This also corrects the record of an engine that has moved, or whose socket leads to another machine."""
    if engine.cpu != cpu:
        raise NotReady(
            f"this needs an engine on {cpu}, and this one runs on {_remember_cpu(engine)}",
            hint=f"name one with --engine, or pass --arch {cpu} for a cross build and qemu-user; "
            f"if the engine has only just changed its CPU, run again to build for {engine.cpu}",
        )


def _remember_cpu(engine: Engine) -> str:
    if not engine.is_embedded:
        write_atomically(_record(engine.run.cache, engine.url).with_suffix(".cpu"), engine.cpu)
    return engine.cpu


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
            path.with_suffix(".cpu").unlink(missing_ok=True)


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
