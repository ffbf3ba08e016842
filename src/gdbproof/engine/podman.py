"""The embedded Podman's folders, command line and processes.

Its images are stored in the cache and are shared by all runs. Each run has its own service, socket and
configuration file; the file's path, in their environment, marks the processes that are that run's.
"""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gdbproof.engine import processes
from gdbproof.engine.runs import RUN_LABEL
from gdbproof.errors import NotReady
from gdbproof.support.files import sha256

STORAGE = "podman"
REMOVAL_SECONDS = 30

# crun refuses hybrid cgroups, there may be no systemd, and Podman's own limits can exceed the hard ones.
_CONFIGURATION = """\
[containers]
default_ulimits = ["nofile=16384:16384", "nproc=8192:8192"]
log_driver = "k8s-file"
# Lets a rootless container open the GPU. Before 5.1 the Docker API drops annotations; runc ignores this one.
annotations = ["run.oci.keep_original_groups=1"]

[engine]
runtime = "{runtime}"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
# With no locale, conmon refuses a path that is not ASCII.
conmon_env_vars = ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8"]
"""


def _runtime() -> str:
    """Only crun lets a rootless container keep the user's groups, which a GPU needs."""
    return "crun" if os.geteuid() != 0 and Path("/sys/fs/cgroup/cgroup.controllers").exists() else "runc"


def needed_programs() -> dict[str, str]:
    """The programs that the embedded engine needs, each with its Debian package."""
    return {"podman": "podman", _runtime(): _runtime()} | (
        {"newuidmap": "uidmap"} if os.geteuid() != 0 else {}
    )


@dataclass(frozen=True)
class Podman:
    """The embedded Podman, as one run sees it."""

    cache_root: Path
    run_id: str

    @property
    def storage(self) -> Path:
        return self.cache_root / STORAGE

    @property
    def storage_alias(self) -> Path:
        """Podman writes this into mount options unquoted, so an unusual path is reached through a link."""
        plain = re.fullmatch(r"[\w./-]+", str(self.storage), re.ASCII)
        return self.storage if plain else self.shared / "storage"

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
        own = {"CONTAINERS_CONF": self.configuration, "XDG_RUNTIME_DIR": self.shared, "TMPDIR": self.folder}
        return kept | {name: str(path) for name, path in own.items()}

    def command(self, *arguments: str) -> list[str]:
        return [
            "podman",
            f"--root={self.storage_alias}",
            f"--runroot={self.shared / 'root'}",
            f"--tmpdir={self.shared / 'libpod/tmp'}",
            f"--network-config-dir={self.shared / 'networks'}",
            "--storage-driver=overlay",
            "--storage-opt=overlay.skip_mount_home=true",
            *arguments,
        ]

    def prepare(self) -> None:
        self.shared.mkdir(mode=0o700, exist_ok=True)
        if self.shared.lstat().st_uid != os.geteuid():
            raise NotReady(f"{self.shared} belongs to another user", hint="have it removed, then run again")
        self.folder.mkdir(parents=True)
        self.storage.mkdir(mode=0o700, exist_ok=True)
        if not self.storage_alias.exists():
            self.storage_alias.symlink_to(self.storage)
        self.configuration.write_text(_CONFIGURATION.format(runtime=_runtime()))

    def others(self) -> list["Podman"]:
        """The other runs' services on this storage, both live ones and those that killed runs left."""
        names = (folder.name for folder in self.shared.glob("runs/*"))
        return [Podman(self.cache_root, name) for name in names if name != self.run_id]

    def remove_containers(self) -> None:
        self._attempt("rm", "--force", "--time=0", f"--filter=label={RUN_LABEL}={self.run_id}")

    def kill(self) -> None:
        """Besides the service, each exec leaves a conmon that would linger for five minutes."""
        marked = processes.marked_with(f"CONTAINERS_CONF={self.configuration}")
        with suppress(OSError, ValueError):
            # This one holds a rootless engine's namespaces, for all its runs.
            marked.discard(int((self.shared / "libpod/tmp/pause.pid").read_text()))
        processes.kill(marked)

    def forget(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def shut_down(self) -> None:
        """Remove the processes, mounts and files that all runs share. The last run to end calls this."""
        if any(self.storage.glob("overlay-containers/*/")):
            processes.kill(processes.rooted_in(self.storage_alias))
            # An image's build that is cut short leaves a container which the API does not show.
            listing = self._attempt("ps", "--all", "--external", "--format={{.State}} {{.ID}}").splitlines()
            if unfinished := [line.split()[1] for line in listing if line.lower().startswith("storage ")]:
                self._attempt("rm", "--force", *unfinished)
        processes.kill(processes.marked_with(f"CONTAINERS_CONF={self.shared}/"))
        processes.unmount_below(self.storage, self.shared)
        shutil.rmtree(self.shared, ignore_errors=True)

    def _attempt(self, *arguments: str) -> str:
        # Tidying goes on without Podman if that cannot work, on a full disk say.
        with suppress(subprocess.TimeoutExpired, OSError):
            return subprocess.run(
                self.command(*arguments),
                env=self.environment,
                cwd="/",
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=REMOVAL_SECONDS,
                start_new_session=True,
            ).stdout
        return ""
