"""Wall time and peak memory of each step."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SAMPLE_SECONDS = 0.25


def _process_memory_mib() -> int:
    """The whole machine's, since the compilers run in containers: so it must be otherwise idle."""
    fields = dict(line.split(":") for line in Path("/proc/meminfo").read_text().splitlines())
    return int(fields["AnonPages"].split()[0]) // 1024


class Meter:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.peak_mib: dict[str, int] = {}

    @contextmanager
    def measure(self, name: str) -> Iterator[None]:
        samples = [_process_memory_mib()]
        finished = threading.Event()

        def sample() -> None:
            while not finished.wait(SAMPLE_SECONDS):
                samples.append(_process_memory_mib())

        threading.Thread(target=sample, daemon=True).start()
        started = time.monotonic()
        try:
            yield
        finally:
            finished.set()
        self.seconds[name] = round(time.monotonic() - started, 2)
        self.peak_mib[name] = max(samples) - samples[0]
        print(f"bench: {name} took {self.seconds[name]} s", flush=True)
