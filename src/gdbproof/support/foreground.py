"""Running a command that takes over the user's terminal."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from typing import BinaryIO


def run_in_foreground(argv: Sequence[str], env: Mapping[str, str], stdout: BinaryIO) -> int:
    """Returns the exit code as a shell gives it. Signals are the command's to handle."""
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
