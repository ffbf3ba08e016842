"""Ctrl-C, SIGTERM and SIGHUP: each ends a run as KeyboardInterrupt, and none cuts its tidying short."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType

# nox and CI runners repeat their signal at once. A later one gives up on an engine that does not answer.
PATIENCE_SECONDS = 10


@dataclass
class _Handler:
    deaf_until: float = 0
    postponing: bool = False
    postponed: bool = False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() < self.deaf_until:
            return
        self.deaf_until = time.monotonic() + PATIENCE_SECONDS
        if not self.postponing:
            raise KeyboardInterrupt
        self.postponed = True


_handler = _Handler()


def catch_signals() -> None:
    signal.signal(signal.SIGINT, _handler)
    signal.signal(signal.SIGTERM, _handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, _handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal during this block, which must end in bounded time, takes effect after it."""
    _handler.postponing, _handler.postponed = True, False
    try:
        yield
    finally:
        _handler.postponing = False
    if _handler.postponed:
        raise KeyboardInterrupt
