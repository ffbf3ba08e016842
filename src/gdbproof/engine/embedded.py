"""A private Podman service for the length of one run.

Its images lie in the cache and are shared by all runs. Each run has its own service, socket and
configuration file; the file's path, in their environment, marks the processes that are that run's.
"""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gdbproof import hosttools
from gdbproof.cache import Cache
from gdbproof.engine.runs import RUN_LABEL, Run
from gdbproof.errors import NotReady
from gdbproof.files import sha256
from gdbproof.machine import LocalMachine

START_SECONDS = 60
STORAGE = "podman"

# crun refuses hybrid cgroups, there may be no systemd, and Podman's own limits can exceed the hard ones.
_CONFIGURATION = """\
[containers]
default_ulimits = ["nofile=16384:16384", "nproc=8192:8192"]
log_driver = "k8s-file"
# Lets a rootless container open the GPU. Podman 4.3's Docker API drops annotations; runc ignores this one.
annotations = ["run.oci.keep_original_groups=1"]

[engine]
runtime = "{runtime}"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
# With no locale, conmon refuses a path that is not ASCII.
conmon_env_vars = ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8"]
"""


@dataclass(frozen=True)
class Podman:
    """The embedded Podman, as one run sees it."""

    cache_root: Path
    run_id: str

    @property
    def shared(self) -> Path:
        # Podman records this path in its storage, and a socket's path must be short: hence not TMPDIR.
        return Path(f"/tmp/gdbproof-{os.geteuid()}-{sha256(os.fsencode(self.cache_root))[:10]}")

    @property
    def folder(self) -> Path:
        return self.shared / "runs" / self.run_id

    @property
    def configuration(self) -> Path:
        return self.folder / "containers.conf"

    @property
    def environment(self) -> dict[str, str]:
        remote = ("CONTAINER_HOST", "CONTAINER_CONNECTION", "DBUS_SESSION_BUS_ADDRESS")
        kept = {name: value for name, value in os.environ.items() if name not in remote}
        return {**kept, "CONTAINERS_CONF": str(self.configuration), "XDG_RUNTIME_DIR": str(self.shared)}

    def command(self, *arguments: str) -> list[str]:
        return [
            "podman",
            f"--root={self.cache_root / STORAGE}",
            f"--runroot={self.shared / 'root'}",
            f"--tmpdir={self.shared / 'libpod/tmp'}",
            f"--network-config-dir={self.shared / 'networks'}",
            "--storage-driver=overlay",
            "--storage-opt=overlay.skip_mount_home=true",
            *arguments,
        ]

    def pause_process(self) -> int | None:
        """The process that holds a rootless engine's namespaces, for all its runs."""
        with suppress(OSError, ValueError):
            return int((self.shared / "libpod/tmp/pause.pid").read_text())
        return None

    def stop(self, *, remove_containers: bool) -> None:
        if remove_containers:
            removal = self.command("rm", "--force", "--time=0", f"--filter=label={RUN_LABEL}={self.run_id}")
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(removal, env=self.environment, capture_output=True, timeout=30)
        # Besides the service, each exec leaves a conmon that would linger for five minutes.
        _kill(_processes_with(f"CONTAINERS_CONF={self.configuration}") - {self.pause_process()})
        shutil.rmtree(self.folder, ignore_errors=True)


def _processes_with(variable: str) -> set[int]:
    """The processes that have a variable which starts like this."""
    found = set()
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if b"\0" + os.fsencode(variable) in b"\0" + environment.read_bytes():
                found.add(int(environment.parent.name))
    return found


def _kill(processes: set[int]) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process, signal.SIGKILL)


def _runtime() -> str:
    """Only crun lets a rootless container keep the user's groups, which a GPU needs."""
    return "crun" if os.geteuid() != 0 and Path("/sys/fs/cgroup/cgroup.controllers").exists() else "runc"


def needed_programs() -> dict[str, str]:
    """Each with its Debian package."""
    return {"podman": "podman", _runtime(): _runtime()} | (
        {"newuidmap": "uidmap"} if os.geteuid() != 0 else {}
    )


def _prepare(podman: Podman) -> None:
    podman.shared.mkdir(mode=0o700, exist_ok=True)
    if podman.shared.lstat().st_uid != os.geteuid():
        raise NotReady(f"{podman.shared} belongs to another user", hint="have it removed, then run again")
    podman.folder.mkdir(parents=True)
    podman.configuration.write_text(_CONFIGURATION.format(runtime=_runtime()))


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
        "or name another engine with --engine",
    )


def remove_storage(cache: Cache) -> None:
    """Unless a run has the engine open."""
    podman = Podman(cache.root, "")
    with cache.lock("embedded-engine"):
        if any(podman.shared.glob("runs/*")):
            return
        # An ordinary user's images hold files that belong to the user's subordinate ids.
        as_owner = ["unshare", "--map-auto", "--map-root-user"] if os.geteuid() != 0 else []
        removal = LocalMachine().run([*as_owner, "rm", "-rf", "--", str(cache.root / STORAGE)])
    if not removal.ok:
        raise NotReady(
            f"cannot remove the embedded engine's storage: {removal.output.strip()[:400]}",
            hint=f"as root, remove {cache.root / STORAGE}",
        )


@contextmanager
def embedded_engine(run: Run, *, tidy: bool = True) -> Iterator[str]:
    """Start the service and give its address; with `tidy`, end what killed runs left running."""
    podman = Podman(run.cache.root, run.id)
    address, log = podman.folder / "api.sock", podman.folder / "service.log"
    service = None
    ended_well = False
    try:
        with run.cache.lock("embedded-engine"):
            hosttools.require(needed_programs(), "to run containers")
            _prepare(podman)
            for other in podman.folder.parent.iterdir():
                if tidy and run.has_ended(other.name):
                    Podman(run.cache.root, other.name).stop(remove_containers=True)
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
        with run.cache.lock("embedded-engine"):
            if service:
                podman.stop(remove_containers=not ended_well)
                service.kill()
                service.wait()
            if service and not any(podman.folder.parent.iterdir()):
                _kill(_processes_with(f"CONTAINERS_CONF={podman.shared}/"))
                shutil.rmtree(podman.shared, ignore_errors=True)
