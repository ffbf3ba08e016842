"""Which runs are alive. Each holds a lock, which the kernel frees however the run ends."""

import fcntl
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gdbproof.cache import Cache

CACHE_LABEL = "gdbproof.cache"
RUN_LABEL = "gdbproof.run"
DATE_LABEL = "gdbproof.date"


@dataclass(frozen=True)
class Run:
    cache: Cache
    id: str

    @classmethod
    @contextmanager
    def begin(cls, cache: Cache) -> Iterator["Run"]:
        run = cls(cache, uuid.uuid4().hex[:8])
        path = run._lock_path(run.id)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield run
            finally:
                path.unlink(missing_ok=True)

    def has_ended(self, run_id: str) -> bool:
        """Whether another run on this cache is over."""
        path = self._lock_path(run_id)
        try:
            with path.open() as lock:
                # Shared, so that two who ask at once do not take each other for the run.
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except FileNotFoundError:
            return True
        path.unlink(missing_ok=True)
        return True

    def _lock_path(self, run_id: str) -> Path:
        return self.cache.root / "locks" / f"run-{run_id}.lock"
