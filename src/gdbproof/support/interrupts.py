"""Ctrl-C, SIGTERM and SIGHUP: each ends a run as KeyboardInterrupt, and none cuts its clean-up short."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import BinaryIO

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


def run_in_foreground(argv: Sequence[str], env: Mapping[str, str], stdout: BinaryIO) -> int:
    """Run a command that takes over the terminal and the signals. Returns its exit code as a shell does."""
    with subprocess.Popen(argv, env={**os.environ, **env}, stdout=stdout) as process:
        # The terminal sends these to the command too.
        before = {each: signal.signal(each, signal.SIG_IGN) for each in (signal.SIGINT, signal.SIGQUIT)}
        for each in (signal.SIGTERM, signal.SIGHUP):
            before[each] = signal.signal(each, lambda number, _: process.send_signal(number))
        try:
            code = process.wait()
        finally:
            for each, handler in before.items():
                signal.signal(each, handler)
    return code if code >= 0 else 128 - code
