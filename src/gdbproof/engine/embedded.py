"""A private Podman service for the length of one run."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gdbproof.cache import Cache
from gdbproof.engine.podman import Podman, needed_programs
from gdbproof.engine.runs import Run
from gdbproof.errors import NotReady
from gdbproof.support import localtools
from gdbproof.support.interrupts import uninterrupted
from gdbproof.support.machine import LocalMachine

__all__ = ["embedded_engine", "has_storage", "needed_programs", "remove_storage"]

START_SECONDS = 60
_LOCK = "embedded-engine"


@contextmanager
def embedded_engine(run: Run, *, tidy: bool = True) -> Iterator[str]:
    """Start the service and give its address; with `tidy`, end what killed runs left running."""
    podman = Podman(run.cache.root, run.id)
    address, log = podman.folder / "api.sock", podman.folder / "service.log"
    service = None
    ended_well = False
    try:
        with run.cache.lock(_LOCK):
            localtools.require(needed_programs(), "to run containers")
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
                if not podman.others():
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
    return (Podman(cache.root, "").storage / "libpod").exists()


def remove_storage(cache: Cache) -> None:
    """Remove the embedded engine's images and volumes, unless a run has it open."""
    podman = Podman(cache.root, "")
    with cache.lock(_LOCK):
        if podman.others():
            return
        # An ordinary user's images hold files that belong to the user's subordinate ids.
        as_owner = ["unshare", "--map-auto", "--map-root-user"] if os.geteuid() != 0 else []
        removal = LocalMachine().run([*as_owner, "rm", "-rf", "--", str(podman.storage)])
    if not removal.ok:
        raise NotReady(
            f"cannot remove the embedded engine's storage: {removal.output.strip()[:400]}",
            hint=f"as root, remove {podman.storage}",
        )
