"""Progress on standard error: a live line on a terminal, plain lines anywhere else."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gdbproof.support.secrets import mask

# CI systems end a job that stays silent for long.
PLAIN_HEARTBEAT_SECONDS = 30
_live_line = threading.Lock()


@cache
def _terminal() -> Console | None:
    if not sys.stderr.isatty() or os.environ.get("CI"):
        return None
    return Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str) -> None:
    message = mask(message)
    if terminal := _terminal():
        terminal.print(message, soft_wrap=True)
    else:
        print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


@dataclass
class Step:
    title: str
    latest: str = ""
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def show(self, output: str) -> None:
        """Show the last line of `output` as what the step is doing now."""
        if output := output.strip():
            self.latest = " ".join(mask(output.rpartition("\n")[2][:2000]).split())[:100]

    def __str__(self) -> str:
        return f"{self.title} ({self.seconds:.0f} s) {self.latest}".rstrip()

    def __rich__(self) -> Text:
        return Text(f"* {self}", no_wrap=True, overflow="ellipsis", style="cyan")


@contextmanager
def step(title: str) -> Iterator[Step]:
    """Announce a long step, show that it is alive, and say how long it took."""
    current = Step(mask(title))
    with ExitStack() as display:
        if (terminal := _terminal()) and _live_line.acquire(blocking=False):
            display.callback(_live_line.release)
            display.enter_context(Live(current, console=terminal, transient=True, refresh_per_second=4))
        else:
            say(f"{title} ...")
            finished = threading.Event()
            display.callback(finished.set)
            threading.Thread(target=_heartbeat, args=(current, finished), daemon=True).start()
        yield current
    say(f"{title}: done in {current.seconds:.1f} s")


def _heartbeat(current: Step, finished: threading.Event) -> None:
    while not finished.wait(PLAIN_HEARTBEAT_SECONDS):
        say(f"  {current}")
