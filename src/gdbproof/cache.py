"""The cache: downloads and build results, stored under a digest of their inputs.

An entry is a folder with a manifest of its inputs and of its files' digests. It appears by one rename,
so a killed run leaves nothing that a later run trusts.
"""

import fcntl
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import msgspec
import platformdirs
from filelock import FileLock, Timeout

from gdbproof.errors import BadInput
from gdbproof.support import progress
from gdbproof.support.files import GIB, require_utf8, sha256, write_atomically

Inputs = Mapping[str, str]
MANIFEST = "manifest.json"
DEFAULT_LIMIT = 20 * GIB


def digest(inputs: Inputs) -> str:
    return sha256(json.dumps(dict(inputs), sort_keys=True).encode())[:20]


class Manifest(msgspec.Struct, frozen=True):
    title: str
    inputs: dict[str, str]
    files: dict[str, str]


@dataclass(frozen=True)
class Entry:
    folder: Path
    manifest: Manifest

    @classmethod
    def read(cls, folder: Path) -> "Entry | None":
        try:
            return cls(folder, msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest))
        except (OSError, ValueError, msgspec.DecodeError):
            return None

    @property
    def last_used(self) -> float:
        return self.folder.stat().st_mtime

    def is_intact(self) -> bool:
        return _digests(self.folder) == self.manifest.files


def _digests(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    return {str(path.relative_to(folder)): sha256(path) for path in files}


def folder_size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # Another run may be at work in it.
                size += os.lstat(f"{parent}/{name}").st_size
    return size


def _parse_limit(text: str) -> int:
    if text.strip() == "0":
        return 0
    if not (size := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([KMGT])(?:I?B)?", text.strip().upper())):
        raise BadInput(
            f'GDBPROOF_CACHE_LIMIT is "{text}", which is not a size', hint="give one such as 500M or 20G"
        )
    return int(float(size[1]) * (1024 << 10 * "KMGT".index(size[2])))


_USES = ExitStack()


@cache
def _share_until_exit(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    _USES.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    os.utime(descriptor)


def release_uses() -> None:
    """Let `clean` remove all that this process has used so far."""
    _USES.close()
    _share_until_exit.cache_clear()


@dataclass(frozen=True)
class Cache:
    root: Path
    limit: int = DEFAULT_LIMIT

    @classmethod
    def default(cls) -> "Cache":
        root = os.environ.get("GDBPROOF_CACHE") or platformdirs.user_cache_path("gdbproof")
        limit = os.environ.get("GDBPROOF_CACHE_LIMIT")
        folder = Path(root).expanduser().resolve()
        require_utf8([str(folder)])
        return cls(folder, _parse_limit(limit) if limit else DEFAULT_LIMIT)

    @cached_property
    def id(self) -> str:
        """Labels this cache's containers, images and volumes, since an engine may be shared."""
        path = self.root / "id"
        with self.lock("id"):
            if not path.exists():
                write_atomically(path, uuid.uuid4().hex)
            return sha256(path)[:12]

    def lock_file(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / f"{name}.lock", thread_local=False)

    @contextmanager
    def lock(self, name: str, what: str | None = None) -> Iterator[None]:
        """Lock `name`. If `what` is given, a wait for the lock is announced with it."""
        lock = self.lock_file(name)
        try:
            lock.acquire(timeout=1 if what else -1)
        except Timeout:
            with progress.step(f"waiting for another run that holds {what}"):
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def use(self, name: str) -> None:
        """Protect `name` from `clean` until this process exits."""
        _share_until_exit(self.root / "uses" / name)

    def last_used(self, name: str) -> float:
        path = self.root / "uses" / name
        return path.stat().st_mtime if path.exists() else 0

    @contextmanager
    def claim(self, name: str) -> Iterator[bool]:
        """Yields whether `name` is unused. If it is, no run can start to use it until the block ends."""
        (self.root / "uses").mkdir(parents=True, exist_ok=True)
        with (self.root / "uses" / name).open("a") as uses, ExitStack() as held:
            try:
                fcntl.flock(uses, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held.enter_context(self.lock_file(name).acquire(blocking=False))
                free = True
            except (BlockingIOError, Timeout):
                free = False
            yield free

    def entries(self, kind: str = "*") -> list[Entry]:
        """The entries of a kind, the last used first."""
        found = filter(None, map(Entry.read, self.root.glob(f"entries/{kind}/*")))
        return sorted(found, key=lambda entry: entry.last_used, reverse=True)

    def find(self, kind: str, inputs: Inputs) -> Path | None:
        """The folder of an intact entry."""
        folder = self._folder(kind, inputs)
        self.use(f"{kind}-{folder.name}")
        entry = Entry.read(folder)
        if entry is None or not entry.is_intact():
            return None
        with suppress(OSError):
            os.utime(entry.folder)
        return entry.folder

    def wait_for(self, kind: str, title: str, inputs: Inputs) -> Path | None:
        """Like `find`, but if another run is making the entry, wait for it first."""
        with self.lock(f"{kind}-{digest(inputs)}", title):
            return self.find(kind, inputs)

    def get(self, kind: str, title: str, inputs: Inputs, make: Callable[[Path], None]) -> Path:
        """The entry's folder. If it is missing, `make` fills an empty one while other runs wait."""
        folder = self._folder(kind, inputs)
        name = f"{kind}-{folder.name}"
        with self.lock(name, title):
            if self.find(kind, inputs):
                return folder
            if folder.exists():
                progress.warn(f"the cached {title} is corrupt; making it again")
                shutil.rmtree(folder)
            # It has the name of its lock, so `clean` can tell a leftover from work in progress.
            attempts = self.root / "partial" / name
            shutil.rmtree(attempts, ignore_errors=True)
            # A killed run's child may still be writing to its own attempt.
            partial = attempts / uuid.uuid4().hex[:8]
            partial.mkdir(parents=True)
            try:
                make(partial)
                manifest = Manifest(title, dict(inputs), _digests(partial))
                (partial / MANIFEST).write_bytes(msgspec.json.encode(manifest))
                folder.parent.mkdir(parents=True, exist_ok=True)
                partial.rename(folder)
            finally:
                shutil.rmtree(attempts, ignore_errors=True)
            return folder

    def adopt(self, kind: str, entry: Entry) -> None:
        """Copy an entry of another cache, unless this one has it."""

        def copy(folder: Path) -> None:
            shutil.copytree(entry.folder, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(MANIFEST))

        self.get(kind, entry.manifest.title, entry.manifest.inputs, copy)

    def _folder(self, kind: str, inputs: Inputs) -> Path:
        return self.root / "entries" / kind / digest(inputs)
