"""Standard streams that may be closed, or lose their reader, without changing a run's exit code."""

import errno
import io
import os
import sys
from typing import Any, TextIO


class _Output(io.FileIO):
    """Discards its output after the first failed write."""

    broken = False

    def write(self, data: Any) -> int:
        if not self.broken:
            try:
                return super().write(data)
            except OSError as error:
                self.broken = True
                # A reader that has left wants no more, but results lost to a full disk are an error.
                if self.fileno() == 1 and error.errno not in (errno.EPIPE, errno.EIO, errno.ECONNRESET):
                    raise
        return len(data)


def protect_standard_streams() -> None:
    # A closed descriptor would be given to the next file that is opened, and receive the output.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdin = sys.stdin or os.fdopen(0, closefd=False)
    if sys.stdout is sys.__stdout__:
        sys.stdout = _reopen(1, sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _reopen(2, sys.stderr)


def _reopen(descriptor: int, old: TextIO | None) -> TextIO:
    buffer = io.BufferedWriter(_Output(descriptor, "w", closefd=False))
    encoding = old.encoding if old else "utf-8"
    return io.TextIOWrapper(buffer, encoding, errors="backslashreplace", line_buffering=True)
