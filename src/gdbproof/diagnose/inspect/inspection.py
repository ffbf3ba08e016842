"""Checking a program's GPU code against the GPUs that it should run on and the GDB that should debug it."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gdbproof.causes.catalogue import finding, root_cause_first
from gdbproof.diagnose.inspect.program import CodeObject, Program, TargetId
from gdbproof.errors import BadInput
from gdbproof.gpu.choice import visible
from gdbproof.gpu.gdb_info import GdbInfo, ask_gdb
from gdbproof.gpu.system import gpu_root, read_local_system
from gdbproof.gpu.topology import Gpu
from gdbproof.results import Finding
from gdbproof.support.machine import LocalMachine

_FIRST_WITH_CFA_FIX = 18
# Only a stopped wave would show the crash itself, so the program is searched for the message that
# recipes/patches/frame-without-cfa-rule.patch adds.
CFA_FIX_MESSAGE = b"The call frame information has no rule for the CFA"
_CFA_CRASH_MESSAGE = b"Unknown CFA rule"


@dataclass(frozen=True)
class LocalGdb:
    path: str
    architectures: tuple[str, ...]
    """Those that both GDB and its amd-dbgapi know. Empty for a GDB without the feature."""
    rocgdb: bool
    version: str | None
    has_cfa_fix: bool | None
    """Whether it survives a frame with no CFA rule. None if that cannot be told, as for a wrapper script."""
    signal: int | None = None
    """The signal that it died of while it was asked for its architectures."""


def ask_debugger(name: str) -> LocalGdb:
    path = shutil.which(name)
    if path is None:
        raise BadInput(f"{name} is not a program that can be run", hint="give --gdb the path of a GDB")
    info = ask_gdb(LocalMachine(), path)
    if not info.banner:
        raise BadInput(
            f"{path} does not answer as a GDB: {info.output or 'it printed nothing'}",
            hint="give --gdb the path of a GDB that starts",
        )
    return LocalGdb(
        path,
        info.architectures,
        info.flavour == "rocgdb",
        info.version,
        _has_cfa_fix(path, info),
        info.signal,
    )


def find_debugger() -> LocalGdb | None:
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


_SRAMECC_CAPABILITY = 0x04000000
_OLDEST_VERSION_FOR_GDB = 3


@dataclass(frozen=True)
class Inspection:
    program: Program
    gpus: Sequence[TargetId]
    debugger: LocalGdb | None
    findings: Sequence[Finding]


def local_gpus() -> list[TargetId]:
    """The kinds of GPU that a program would see here."""
    system = read_local_system(gpu_root())
    return list(
        dict.fromkeys(
            _target_of(gpu) for gpu in visible(system.numbered or system.gpus, os.environ) if gpu.arch
        )
    )


def _target_of(gpu: Gpu) -> TargetId:
    """The topology does not tell the xnack mode, so that is known only if it is asked for."""
    if not gpu.arch.startswith("gfx9"):
        return TargetId(gpu.arch)
    xnack = {"0": False, "1": True}.get(os.environ.get("HSA_XNACK", ""))
    return TargetId(gpu.arch, sramecc=gpu.has(_SRAMECC_CAPABILITY), xnack=xnack)


def inspect_program(program: Program, gpus: Sequence[TargetId], debugger: LocalGdb | None) -> Inspection:
    # Code that none of the GPUs would load cannot get in the way.
    loaded = [each for each in program.code_objects if any(map(each.target.runs_on, gpus))]
    relevant = loaded or program.code_objects
    findings = [
        *(problem for gpu in gpus for problem in _missing_code(program, gpu)),
        *(_debugger_problems(relevant, debugger) if debugger else ()),
        *_compilation_problems(relevant, rocgdb=bool(debugger and debugger.rocgdb)),
    ]
    if not program.code_objects and not _portable_bundles(program):
        only = f"only {program.uncompiled[0][1]}, which is not linked yet" if program.uncompiled else "none"
        findings = [finding("no-device-code", f"GPU code: {only}")]
    return Inspection(program, gpus, debugger, root_cause_first(findings))


def _portable_bundles(program: Program) -> set[int]:
    """The runtime compiles SPIR-V for whatever GPU it finds."""
    return {number for number, entry_id in program.uncompiled if "spirv" in entry_id}


def _missing_code(program: Program, gpu: TargetId) -> Iterator[Finding]:
    """Each translation unit is loaded by itself, so each needs code for the GPU."""
    bundles = defaultdict(list)
    for each in program.code_objects:
        bundles[each.bundle].append(each.target)
    portable = _portable_bundles(program)
    gaps: dict[str, str] = {}
    for number, targets in bundles.items():
        served = [any(target.runs_on(mode) for target in targets) for mode in gpu.modes()]
        if number not in portable and not all(served):
            holder = f"bundle {number}" if len(bundles) > 1 else "the program"
            cause = "needs-gpu-mode" if any(served) else "no-binary-for-gpu"
            gaps.setdefault(cause, f"the GPU is {gpu}, and {holder} has code only for {_listed(targets)}")
    return (finding(cause, line) for cause, line in gaps.items())


def _debugger_problems(code: Sequence[CodeObject], debugger: LocalGdb) -> Iterator[Finding]:
    if debugger.signal:
        yield finding("gdb-crash", f"{debugger.path} died of signal {debugger.signal} with no program loaded")
    elif not debugger.architectures:
        yield finding("no-amdgpu-support", f"{debugger.path} knows no amdgcn architecture")
    elif lacking := [each.target.arch for each in code if each.target.arch not in debugger.architectures]:
        problem = finding("gpu-arch-unsupported", f"{debugger.path} does not know {_listed(lacking)}")
        if len(lacking) == len(code):
            summary = "The debugger supports none of the architectures that this program would run on."
            problem = replace(problem, effect="fatal", summary=summary)
        yield problem
    frameless = [each for each in code if each.lacks_cfa_rule and each.target.arch in debugger.architectures]
    if frameless and not debugger.has_cfa_fix:
        certain = debugger.has_cfa_fix is False
        line = f"{_which_code(frameless, code)} has no CFA rule, and {debugger.path} "
        line += f"is GDB {debugger.version} without the fix" if certain else "may lack the fix"
        yield replace(finding("frame-without-cfa-rule", line), effect="fatal" if certain else "degrades")


def _compilation_problems(code: Sequence[CodeObject], *, rocgdb: bool) -> Iterator[Finding]:
    if old := [each for each in code if each.version < _OLDEST_VERSION_FOR_GDB]:
        yield finding("code-object-too-old", f"{_which_code(old, code)} is of version {old[0].version}")
    if bare := [each for each in code if not each.debug_info]:
        yield finding("no-debug-info", f"{_which_code(bare, code)} has no DWARF")
    if optimised := [each for each in code if each.optimised]:
        yield finding("optimised-code", f"{_which_code(optimised, code)} is optimised")
    if suspect := [each for each in code if each.miscompiled is not False]:
        seen = "reloads registers before it restores exec"
        if not any(each.miscompiled for each in suspect):
            seen = "is from clang 17 at -O0, and llvm-objdump would show whether it was spared"
        # Such code goes wrong only when lanes diverge there.
        yield replace(finding("miscompiled-at-O0", f"{_which_code(suspect, code)} {seen}"), effect="degrades")
    if not rocgdb and (extended := [each for each in code if each.rocgdb_only]):
        yield finding(
            "dwarf-extension-unsupported", f"{_which_code(extended, code)} uses {extended[0].rocgdb_only}"
        )


def _which_code(some: Sequence[CodeObject], code: Sequence[CodeObject]) -> str:
    share = f" ({len(some)} of {len(code)} code objects)" if len(some) < len(code) else ""
    return f"the code for {_listed(each.target for each in some)}{share}"


def _listed(things: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(map(str, things)))
