"""What several checks share."""

import re
from collections.abc import Mapping
from pathlib import Path

from gdbproof.checking.plugin.workdir import OutputRule, Unmet, Workdir

PROGRAMS = Path(__file__).with_name("programs")


def sources(*names: str) -> dict[str, bytes]:
    return {name: (PROGRAMS / name).read_bytes() for name in names}


def line_of(name: str, marker: str) -> int:
    """The number of the one line of a program that has `marker` in it."""
    lines = (PROGRAMS / name).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if marker in line)
    return number


def build(workdir: Workdir, compiler: str, name: str, *flags: str, text: str = "") -> str:
    """Compile `text`, or a file of programs/, for debugging. Returns the path: ./NAME without its suffix."""
    gpus = workdir.session.gpu.architectures if compiler == "hipcc" else []
    argv = [compiler, "-g", "-O0", *(f"--offload-arch={each}" for each in gpus), name, *flags]
    return workdir.compile(argv, {name: text.encode()} if text else sources(name), Path(name).stem)


def expect(output: str, steps: Mapping[str, str]) -> None:
    """Each step is what GDB must do, with the pattern that shows it. They must come in this order."""
    position = 0
    for action, pattern in steps.items():
        found = re.compile(pattern, re.MULTILINE).search(output, position)
        if not found:
            raise Unmet(OutputRule(pattern, True, f"GDB did not {action}"))
        position = found.end()
