"""What a GDB on this machine knows of AMD GPUs."""

import re
import shutil
from dataclasses import dataclass

from gdbproof.errors import BadInput
from gdbproof.support.machine import LocalMachine

ANSWER_SECONDS = 60


@dataclass(frozen=True)
class Debugger:
    path: str
    architectures: tuple[str, ...]
    """Those that both GDB and its amd-dbgapi know. Empty for a GDB without the feature."""
    rocgdb: bool


def ask_debugger(name: str) -> Debugger:
    path = shutil.which(name)
    if path is None:
        raise BadInput(f"{name} is not a program that can be run", hint="give --gdb the path of a GDB")
    questions = ("set max-completions unlimited", "complete set architecture ", "complete info lane")
    argv = [path, "-nx", "-batch", *(f"-ex={question}" for question in questions)]
    answer = LocalMachine().run(argv, timeout=ANSWER_SECONDS)
    lines = answer.output.splitlines()
    if "set architecture auto" not in lines:
        reason = answer.stopped or answer.output.strip()[:300] or "it said nothing"
        raise BadInput(
            f"{path} does not answer as a GDB: {reason}",
            hint="give --gdb the path of a GDB that starts",
        )
    architectures = re.findall(r"^set architecture amdgcn:(gfx\S+)", answer.output, re.MULTILINE)
    return Debugger(path, tuple(architectures), rocgdb="info lanes" in lines)


def find_debugger() -> Debugger | None:
    """The first of rocgdb and gdb on PATH that has the feature. The doctor says why one lacks it."""
    for name in ("rocgdb", "gdb"):
        try:
            debugger = ask_debugger(name)
        except BadInput:
            continue
        if debugger.architectures:
            return debugger
    return None
