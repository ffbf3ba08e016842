"""Asking a GDB for its version and its AMD GPU architectures."""

import re
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct

from gdbproof.support.machine import Completed, Machine

ANSWER_SECONDS = 30
Flavour = Literal["upstream", "rocgdb"]
Feature = Literal["lanes", "symbolic"]
"""A GDB that has the commands for lanes is held to a kernel's variables and callers too. One that has them
from the recipe gdb-18-symbolic is held to all that docs/kernel-debugging.md says."""
_FEATURE_LINES: dict[Feature, str] = {"lanes": "info lanes", "symbolic": "$_shared = void"}


class GdbInfo(Struct, frozen=True, kw_only=True):
    banner: str = ""
    """The first line of `gdb --version`. Empty if the program did not print one."""
    starts: bool = True
    output: str = ""
    """What `--version` gave in place of a banner."""
    signal: int | None = None
    """The signal that it died of while it was asked."""
    version: str | None = None
    flavour: Flavour = "upstream"
    architectures: tuple[str, ...] = ()
    """The AMD GPU architectures that both GDB and its amd-dbgapi know."""
    all_architectures: tuple[str, ...] = ()
    """Everything that `set architecture` offers."""
    features: tuple[Feature, ...] = ()
    featureless: bool = False
    """It answered, and has neither the AMD GPU commands nor an AMD GPU architecture."""


def ask_gdb(machine: Machine, path: str, timeout: float = ANSWER_SECONDS) -> GdbInfo:
    timeout = min(timeout, ANSWER_SECONDS)
    greeting = machine.run([path, "--version"], timeout=timeout)
    if not (found := re.search(r"^GNU gdb .*", greeting.output, re.MULTILINE)):
        return GdbInfo(
            starts=greeting.ok,
            output=greeting.stopped or greeting.output.strip()[:300],
            signal=_signal(greeting),
        )
    banner = found[0].strip()
    argv = [
        path,
        "-nx",
        "-batch",
        "-ex=set architecture",
        "-ex=complete show amdgpu",
        "-ex=complete info lanes",
        "-ex=show convenience",
    ]
    result = machine.run(argv, env={"LC_ALL": "C"}, timeout=timeout)
    answer = result.output
    architectures = tuple(dict.fromkeys(re.findall(r"amdgcn:(gfx[\w-]+)", answer)))
    offered = re.search(r"Valid arguments are (.*?)\.?$", answer, re.MULTILINE)
    version = re.search(r"[0-9]+\.[0-9][\w.+~-]*$", banner)
    names = f"{banner} {PurePosixPath(path).name}".lower()
    return GdbInfo(
        banner=banner,
        signal=_signal(result),
        version=version[0] if version else None,
        flavour="rocgdb" if "rocm" in names or "rocgdb" in names else "upstream",
        architectures=architectures,
        all_architectures=tuple(offered[1].split(", ")) if offered else (),
        features=tuple(feature for feature, line in _FEATURE_LINES.items() if line in answer.splitlines()),
        featureless=bool(offered) and not architectures and "show amdgpu" not in answer,
    )


def _signal(result: Completed) -> int | None:
    return result.exit_code - 128 if 128 < result.exit_code < 255 and not result.stopped else None
