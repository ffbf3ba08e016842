"""The embedded Podman's folders, command line, processes and mounts.

Its images are stored in the cache and are shared by all runs. Each run has its own service, socket and
configuration file; the file's path, in their environment, marks the processes that are that run's.
"""

import os
import re
import signal
import subprocess
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gdbproof.engine.client import RUN_LABEL
from gdbproof.errors import BadInput, NotReady
from gdbproof.support.files import write_atomically
from gdbproof.support.machine import Completed, LocalMachine

STORAGE = "podman"
REMOVAL_SECONDS = 30
_MARKER = "gdbproof-runtime-folder"
_RUNTIME_FOLDER = re.compile(rb"/tmp/gdbproof-[0-9]+-[0-9a-f]{10}(?=/root|\n)")
_PODMANS_FILES = re.compile(
    r"overlay(-containers|-images|-layers)?|libpod|volumes|mounts|networks|secrets|cache|tmp"
    r"|db\.sql(-\w+)?|(storage|userns)\.lock|defaultNetworkBackend"
)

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


# As Docker does, take a registry on loopback without TLS.
_REGISTRIES = "".join(
    f'[[registry]]\nlocation = "{host}"\ninsecure = true\n' for host in ("localhost", "127.0.0.1")
)


def _runtime() -> str:
    """Only crun lets a rootless container keep the user's groups, which a GPU needs."""
    return "crun" if os.geteuid() != 0 and Path("/sys/fs/cgroup/cgroup.controllers").exists() else "runc"


def needed_programs() -> dict[str, str]:
    """The programs that the embedded engine needs, each with its Debian package."""
    return {"podman": "podman", _runtime(): _runtime()} | (
        {"newuidmap": "uidmap"} if os.geteuid() != 0 else {}
    )


def runtime_folder(cache_root: Path) -> Path | None:
    """The folder in /tmp that goes with the cache's storage. None if there is no storage of gdbproof's."""
    for name in (_MARKER, "libpod/bolt_state.db", "db.sql"):  # Storage from 0.1.0 has no marker.
        with suppress(OSError):
            if found := _RUNTIME_FOLDER.search((cache_root / STORAGE / name).read_bytes()):
                return Path(found[0].decode())
    return None


def _claim_storage(cache_root: Path) -> Path:
    """Mark the storage as gdbproof's, and return its runtime folder."""
    storage = cache_root / STORAGE
    if not (shared := runtime_folder(cache_root)):
        if storage.exists() and (not storage.is_dir() or any(storage.iterdir())):
            raise BadInput(
                f"{storage} is not gdbproof's, and the embedded engine would write into it",
                hint="set GDBPROOF_CACHE to a folder of its own",
            )
        # Podman records this path in its storage, and a socket's path must be short: hence not TMPDIR.
        # It is random because two chroots may share /tmp, and each have a cache at the same path.
        shared = Path(f"/tmp/gdbproof-{os.geteuid()}-{uuid.uuid4().hex[:10]}")
    storage.mkdir(mode=0o700, exist_ok=True)
    if not (storage / _MARKER).exists():
        write_atomically(storage / _MARKER, f"{shared}\n")
    return shared


def _remove_trees(*paths: Path) -> Completed:
    """An ordinary user's Podman leaves files of subordinate ids, and folders that nobody may list."""
    as_owner = ["unshare", "--map-auto", "--map-root-user"] if os.geteuid() != 0 else []
    remove = ["rm", "-rf", "--", *map(str, paths)]
    result = LocalMachine().run(remove)
    return LocalMachine().run([*as_owner, *remove]) if as_owner and not result.ok else result


@dataclass(frozen=True)
class Podman:
    """The embedded Podman, as one run sees it."""

    storage: Path
    shared: Path
    """The runtime folder of all the runs on this storage."""
    run_id: str

    @classmethod
    def of(cls, cache_root: Path, run_id: str) -> "Podman":
        return cls(cache_root / STORAGE, _claim_storage(cache_root), run_id)

    @property
    def storage_alias(self) -> Path:
        """Podman writes this into mount options unquoted, so an unusual path is reached through a link."""
        plain = re.fullmatch(r"[\w./-]+", str(self.storage), re.ASCII)
        return self.storage if plain else self.shared / "storage"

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
        own["CONTAINERS_REGISTRIES_CONF"] = self.folder / "registries.conf"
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
        if not self.storage_alias.exists():
            self.storage_alias.symlink_to(self.storage)
        self.configuration.write_text(_CONFIGURATION.format(runtime=_runtime()))
        (self.folder / "registries.conf").write_text(_REGISTRIES)

    def others(self) -> list["Podman"]:
        """The other runs' services on this storage, both live ones and those that killed runs left."""
        names = (folder.name for folder in self.shared.glob("runs/*"))
        return [replace(self, run_id=name) for name in names if name != self.run_id]

    def remove_containers(self) -> None:
        self._attempt("rm", "--force", "--time=0", f"--filter=label={RUN_LABEL}={self.run_id}")

    def kill(self) -> None:
        """Besides the service, each exec leaves a conmon that would linger for five minutes."""
        marked = _marked_with(f"CONTAINERS_CONF={self.configuration}", self.shared)
        with suppress(OSError, ValueError):
            # This one holds a rootless engine's namespaces, for all its runs.
            marked.discard(int((self.shared / "libpod/tmp/pause.pid").read_text()))
        _kill(marked)

    def forget(self) -> None:
        _remove_trees(self.folder)

    def shut_down(self) -> None:
        """Remove the processes, mounts and files that all runs share. The last run to end calls this."""
        if any(self.storage.glob("overlay-containers/*/")):
            _kill(_rooted_in(self.storage_alias))
            # An image's build that is cut short leaves a container which the API does not show.
            listing = self._attempt("ps", "--all", "--external", "--format={{.State}} {{.ID}}").splitlines()
            if unfinished := [line.split()[1] for line in listing if line.lower().startswith("storage ")]:
                self._attempt("rm", "--force", *unfinished)
        _kill(_marked_with(f"CONTAINERS_CONF={self.shared}/", self.shared))
        _unmount_below(self.storage, self.shared)
        _remove_trees(self.shared)

    def remove_storage(self) -> None:
        """Anything that the user has put beside Podman's files stays."""
        removal = _remove_trees(
            *(path for path in self.storage.iterdir() if _PODMANS_FILES.fullmatch(path.name))
        )
        if not removal.ok:
            raise NotReady(
                f"cannot remove the embedded engine's storage: {removal.output.strip()[:400]}",
                hint=f"as root, remove {self.storage}",
            )
        if [path.name for path in self.storage.iterdir()] == [_MARKER]:
            (self.storage / _MARKER).unlink()
            with suppress(OSError):  # It may be a mount point or a link.
                self.storage.rmdir()

    def _attempt(self, *arguments: str) -> str:
        # The clean-up goes on without Podman if that cannot work, on a full disk say.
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


def _marked_with(variable: str, shared: Path) -> set[int]:
    """The processes that have a variable which starts like this, and their descendants.

    Only those count that see our folder `shared`: in another chroot, the same path is another engine's.
    """
    found = set()
    children: dict[int, list[int]] = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(folder.name))
            is_marked = b"\0" + os.fsencode(variable) in b"\0" + (folder / "environ").read_bytes()
            if is_marked and shared.samefile(f"{folder}/root{shared}"):
                found.add(int(folder.name))
    waiting = list(found)
    while waiting:
        waiting += (descendants := children.pop(waiting.pop(), []))
        found.update(descendants)
    return found


def _kill(processes: Iterable[int]) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process, signal.SIGKILL)


def _rooted_in(storage: Path) -> set[int]:
    """The processes of the containers whose files lie in this storage, and not in another chroot's."""
    layer = re.compile(f"upperdir=({re.escape(str(storage))}/[^,]+)")
    found = set()
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            roots = (layer.search(options) for point, options in _mounts(folder) if point == Path("/"))
            if any(root and Path(root[1]).exists() for root in roots):
                found.add(int(folder.name))
    return found


def _unmount_below(*folders: Path) -> None:
    for point, _ in reversed(_mounts(Path("/proc/self"))):
        if any(folder in point.parents for folder in folders):
            subprocess.run(["umount", "--lazy", point], capture_output=True)


def _mounts(process: Path) -> list[tuple[Path, str]]:
    """Each mount point that a process sees, with its options."""

    def unescape(field: bytes) -> str:
        return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), field))

    lines = (line.split(b" ") for line in (process / "mounts").read_bytes().splitlines())
    return [(Path(unescape(fields[1])), unescape(fields[3])) for fields in lines]
