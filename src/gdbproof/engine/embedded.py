"""A private Podman service for the length of one run."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gdbproof.cache import Cache
from gdbproof.engine.api import EMBEDDED_LOG, EMBEDDED_SOCKET
from gdbproof.engine.client import Run
from gdbproof.engine.podman import Podman, needed_programs, runtime_folder
from gdbproof.errors import NotReady
from gdbproof.support import localtools
from gdbproof.support.interrupts import uninterrupted

START_SECONDS = 60
_LOCK = "embedded-engine"


@contextmanager
def embedded_engine(run: Run, *, tidy: bool = True) -> Iterator[str]:
    """Start the service and give its address; with `tidy`, end what killed runs left running."""
    with run.cache.lock(_LOCK):
        localtools.require(needed_programs(), "to run containers")
        localtools.require_subordinate_ids()
        podman = Podman.of(run.cache.root, run.id)
    address, log = podman.folder / EMBEDDED_SOCKET, podman.folder / EMBEDDED_LOG
    service = None
    ended_well = False
    try:
        with run.cache.lock(_LOCK):
            podman.prepare()
            if tidy:
                _stop_dead(run, podman)
            with log.open("wb") as output:
                # In a session of its own, Ctrl-C does not reach it before the containers are removed.
                service = subprocess.Popen(
                    podman.command("system", "service", "--time=0", f"unix://{address}"),
                    env=podman.environment,
                    cwd="/",
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            _wait_until_listening(service, address, log)
        yield f"unix://{address}"
        ended_well = True
    finally:
        if podman.folder.exists():
            with uninterrupted(), run.cache.lock(_LOCK):
                if service and not ended_well:
                    podman.remove_containers()
                podman.kill()
                if service:
                    service.kill()
                    service.wait()
                if tidy:
                    _stop_dead(run, podman)
                if all(run.has_ended(other.run_id) and tidy for other in podman.others()):
                    podman.shut_down()
                podman.forget()


def _stop_dead(run: Run, podman: Podman) -> None:
    for other in podman.others():
        if run.has_ended(other.run_id):
            other.remove_containers()
            other.kill()
            other.forget()


def _wait_until_listening(service: "subprocess.Popen[bytes]", address: Path, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while service.poll() is None and time.monotonic() < deadline:
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(address)) == 0:
                return
        time.sleep(0.02)
    raise NotReady(
        f"the embedded Podman did not start: {log.read_text(errors='replace').strip()[-600:]}",
        hint="an ordinary user needs user namespaces and a range in /etc/subuid and /etc/subgid; "
        "`gdbproof clean --all` removes damaged storage; --engine names another engine",
    )


def has_storage(cache: Cache) -> bool:
    return runtime_folder(cache.root) is not None


def remove_storage(cache: Cache) -> bool:
    """Remove the embedded engine's images and volumes. Returns False if a run has the engine open."""
    with Run.begin(cache) as run, cache.lock(_LOCK):
        podman = Podman.of(cache.root, run.id)
        _stop_dead(run, podman)
        if any(not run.has_ended(other.run_id) for other in podman.others()):
            return False
        podman.remove_storage()
    return True
