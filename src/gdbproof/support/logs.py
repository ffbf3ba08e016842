"""Picking the error out of the output of a compiler, make, apt or dpkg."""

import re
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from gdbproof.support.machine import Completed

MOST_LINES = 8
MOST_COLUMNS = 400
_ERROR = re.compile(
    r"(?:^|[ :])error: |^make\S*: \*\*\* |CMake Error|undefined reference"
    r"|^E: (?!The following information)|dependencies:| (?:Pre-?)?Depends: | Conflicts: | Breaks: "
)
# GCC and clang quote the source under an error, behind its line number and a bar.
_QUOTED_SOURCE = re.compile(r" *[0-9]* \|")
# Automake's silent rules, or a compiler's whole command. libtool echoes one that make has shown already.
_COMPILE = re.compile(r"^(?: +(?:CC|CXX) +\S+$|(?!libtool:|checking ).*(?:gcc|g\+\+) .* -c )", re.MULTILINE)


def count_compiles(output: str) -> int:
    return len(_COMPILE.findall(output))


def first_errors(lines: Iterable[str]) -> str:
    """The first errors, with the source that they quote. If there are none, the last lines."""
    errors: list[str] = []
    ending: deque[str] = deque(maxlen=MOST_LINES)
    in_error = False
    for line in (line.rstrip()[:MOST_COLUMNS] for line in lines if line.strip()):
        ending.append(line)
        in_error = bool(_ERROR.search(line) or (in_error and _QUOTED_SOURCE.match(line)))
        if in_error:
            errors.append(line)
        if len(errors) == MOST_LINES:
            break
    return "\n".join(errors or ending)


def errors_in_log(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as lines:
        return first_errors(lines)


def why_failed(result: Completed) -> str:
    """What went wrong with a command, for an error message."""
    if result.stopped:
        return f"it {result.stopped}"
    silence = f"it printed nothing, and its exit code was {result.exit_code}"
    return first_errors(result.output.splitlines()) or silence
