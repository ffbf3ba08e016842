"""The GDB on this machine that a program is checked against."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from gdbproof.errors import BadInput
from gdbproof.gpu.gdb_info import GdbInfo, ask_gdb
from gdbproof.support.machine import LocalMachine

_FIRST_WITH_CFA_FIX = 18
# Only a stopped wave would show the crash itself, so the program is searched for the message that
# recipes/patches/frame-without-cfa-rule.patch adds.
CFA_FIX_MESSAGE = b"The call frame information has no rule for the CFA"
_CFA_CRASH_MESSAGE = b"Unknown CFA rule"


@dataclass(frozen=True)
class Debugger:
    path: str
    architectures: tuple[str, ...]
    """Those that both GDB and its amd-dbgapi know. Empty for a GDB without the feature."""
    rocgdb: bool
    version: str | None
    has_cfa_fix: bool | None
    """Whether it survives a frame with no CFA rule. None if that cannot be told, as for a wrapper script."""


def ask_debugger(name: str) -> Debugger:
    path = shutil.which(name)
    if path is None:
        raise BadInput(f"{name} is not a program that can be run", hint="give --gdb the path of a GDB")
    info = ask_gdb(LocalMachine(), path)
    if not info.banner:
        raise BadInput(
            f"{path} does not answer as a GDB: {info.output or 'it printed nothing'}",
            hint="give --gdb the path of a GDB that starts",
        )
    return Debugger(
        path, info.architectures, info.flavour == "rocgdb", info.version, _has_cfa_fix(path, info)
    )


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


def _has_cfa_fix(path: str, info: GdbInfo) -> bool | None:
    major = re.match(r"[0-9]+", info.version or "")
    if major and int(major[0]) >= _FIRST_WITH_CFA_FIX:
        return True
    program = Path(path).read_bytes()
    if CFA_FIX_MESSAGE in program:
        return True
    # ROCgdb may have a fix of its own.
    return False if _CFA_CRASH_MESSAGE in program and info.flavour == "upstream" else None
