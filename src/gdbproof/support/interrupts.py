"""Ctrl-C, SIGTERM and SIGHUP: each ends a run as KeyboardInterrupt, and none cuts its clean-up short."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType

# nox and CI runners repeat their signal at once. A later one gives up on an engine that does not answer.
PATIENCE_SECONDS = 10
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass
class _Handler:
    ignore_until: float = 0
    postponing: bool = False
    postponed: bool = False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() < self.ignore_until:
            return
        self.ignore_until = time.monotonic() + PATIENCE_SECONDS
        if not self.postponing:
            raise KeyboardInterrupt
        self.postponed = True


_handler = _Handler()


def catch_signals() -> None:
    """Also delivers any signal that arrived while they were blocked."""
    _handler.ignore_until = 0
    for number in _SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores it.
            signal.signal(number, _handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)


@contextmanager
def interruptible() -> Iterator[None]:
    """A signal ends this block. One that comes while the outcome is being printed is ignored."""
    try:
        catch_signals()
        yield
    finally:
        _handler.ignore_until = time.monotonic() + PATIENCE_SECONDS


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
