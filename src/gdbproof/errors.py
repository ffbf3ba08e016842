"""Exit codes, and the errors that carry them."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum
from pathlib import Path
from typing import ClassVar


class ExitCode(IntEnum):
    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    BUILD_FAILED = 3
    NOT_READY = 4
    INCOMPLETE = 77
    INTERRUPTED = 130


class GdbproofError(Exception):
    """Ends a run. The message names the cause and the hint names the next step."""

    exit_code: ClassVar[ExitCode]
    cause: ClassVar[str | None] = None
    """The id of the known cause, for scripts. The hint is then its cure."""

    def __init__(self, message: str, *, hint: str, log: Path | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.log = log


class BadInput(GdbproofError):
    exit_code = ExitCode.BAD_INPUT


class BuildFailed(GdbproofError):
    exit_code = ExitCode.BUILD_FAILED


class NotReady(GdbproofError):
    """The machine is at fault: engine, network, disk, memory or GPU."""

    exit_code = ExitCode.NOT_READY


class Incomplete(GdbproofError):
    """Nothing failed, but something that the run was asked to show did not run."""

    exit_code = ExitCode.INCOMPLETE


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint for a mistyped word."""
    known = sorted(choices)
    if close := get_close_matches(word, known, n=1):
        return f'did you mean "{close[0]}"?'
    return f"choose from: {', '.join(known)}"


def root_cause(error: BaseException) -> str:
    """The first error of a chain, without the wrappers that HTTP libraries add."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return (isinstance(error, OSError) and error.strerror) or str(error) or type(error).__name__
