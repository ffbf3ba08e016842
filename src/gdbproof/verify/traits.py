"""What kind of GDB a subject is. It is asked before the checks, as it decides which checks there are."""

import re
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct

from gdbproof.machine import Machine
from gdbproof.verify.targets import Subject
from gdbproof.verify.testbed import VERSION_SECONDS, version_in

Flavour = Literal["upstream", "rocgdb"]


class Traits(Struct, frozen=True, kw_only=True):
    version: str
    flavour: Flavour
    architectures: tuple[str, ...]
    """Those that both GDB and its amd-dbgapi know."""
    featureless: bool
    """It answered, and has neither the AMD GPU commands nor an AMD GPU architecture."""


def ask_traits(machine: Machine, subject: Subject, timeout: float) -> Traits:
    answer = ""
    if subject.banner:
        questions = ["-ex=set architecture", "-ex=complete show amdgpu"]
        argv = [subject.gdb, "-nx", "-batch", *questions]
        answer = machine.run(argv, env={"LC_ALL": "C"}, timeout=min(timeout, VERSION_SECONDS)).output
    architectures = tuple(dict.fromkeys(re.findall(r"amdgcn:(gfx[\w-]+)", answer)))
    names = f"{subject.banner} {PurePosixPath(subject.gdb).name}".lower()
    return Traits(
        version=version_in(subject.banner) or "0",
        flavour="rocgdb" if "rocm" in names or "rocgdb" in names else "upstream",
        architectures=architectures,
        featureless="Valid arguments are" in answer and not architectures and "show amdgpu" not in answer,
    )
