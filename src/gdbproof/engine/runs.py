"""Which runs are alive. Each holds a lock, which the kernel frees however the run ends."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from gdbproof.cache import Cache

CACHE_LABEL = "gdbproof.cache"
RUN_LABEL = "gdbproof.run"


@dataclass(frozen=True)
class Run:
    cache: Cache
    id: str

    @classmethod
    @contextmanager
    def begin(cls, cache: Cache) -> Iterator["Run"]:
        run = cls(cache, uuid.uuid4().hex[:8])
        lock = cache.lock_file(f"run-{run.id}")
        with lock:
            try:
                yield run
            finally:
                Path(lock.lock_file).unlink(missing_ok=True)

    def has_ended(self, run_id: str) -> bool:
        """Whether another run on this cache is over."""
        lock = self.cache.lock_file(f"run-{run_id}")
        try:
            with lock.acquire(blocking=False):
                Path(lock.lock_file).unlink(missing_ok=True)
        except Timeout:
            return False
        return True
