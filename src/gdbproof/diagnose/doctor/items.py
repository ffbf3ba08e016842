"""One line of the doctor's list, and the lines for the engine, disk, memory, ptrace and debuggers."""

import errno
import os
import re
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from gdbproof.causes.catalogue import finding
from gdbproof.causes.explain import explain_text
from gdbproof.diagnose.doctor.observation import CGROUP_LIMITS, MEMINFO, PTRACE_SCOPE, Debugger, Observation
from gdbproof.gpu.system import KFD
from gdbproof.gpu.topology import Gpu
from gdbproof.results import Effect, Finding
from gdbproof.support.files import GIB, human_size

DISK_FULL = GIB
DISK_LOW = 10 * GIB
MEMORY_LOW = 2 * GIB

State = Literal["ok", "warning", "problem", "unknown"]
_HAS_FEATURE = "AMDGPU precise memory access reporting is"
_RAN = "exited normally]"


@dataclass(frozen=True)
class Item:
    name: str
    state: State
    detail: str
    findings: tuple[Finding, ...] = ()


def ok(name: str, detail: str) -> Item:
    return Item(name, "ok", detail)


def unknown(name: str, why: str = "not in the copy") -> Item:
    return Item(name, "unknown", why)


def with_findings(name: str, detail: str, *findings: Finding) -> Item:
    fatal = any(each.effect == "fatal" for each in findings)
    return Item(name, "problem" if fatal else "warning", detail, findings)


def faulty(name: str, cause: str, line: str, effect: Effect | None = None, remedy: str | None = None) -> Item:
    """An item with a known cause. `effect` and `remedy` replace the catalogue's, which are meant for logs."""
    known = finding(cause, line)
    precise = replace(known, effect=effect or known.effect, remedy=remedy or known.remedy)
    return with_findings(name, line, precise)


def machine_items(seen: Observation) -> list[Item]:
    return [_engine(seen), _disk(seen), _memory(seen), _ptrace(seen)]


def _engine(seen: Observation) -> Item:
    engine = seen.engine
    if engine is None:
        return unknown("engine")
    if engine.state == "missing":
        return faulty("engine", "engine-missing", engine.description)
    if engine.state == "failed":
        if findings := explain_text(engine.description):
            return with_findings("engine", engine.description, *findings)
        return faulty("engine", "engine-unreachable", engine.description, remedy=engine.hint)
    kind = "rootless" if engine.rootless else "rootful"
    elsewhere = "; the memory and GPUs below are its machine's" if engine.remote else ""
    return ok("engine", f"{engine.description}, {kind}, with {engine.runtime or 'some runtime'}{elsewhere}")


def _disk(seen: Observation) -> Item:
    if not seen.free_bytes:
        return unknown("disk")
    line = ", ".join(f"{human_size(free)} free for {use}" for use, free in seen.free_bytes.items())
    least = min(seen.free_bytes.values())
    if least < DISK_LOW:
        return faulty("disk", "disk-full" if least < DISK_FULL else "disk-low", line)
    return ok("disk", line)


def _memory(seen: Observation) -> Item:
    total = re.search(r"^MemTotal:\s*([0-9]{1,18}) kB", seen.files.get(MEMINFO, ""), re.MULTILINE)
    if not total:
        return unknown("memory")
    texts = (seen.system.text(path) or "" for path in CGROUP_LIMITS)
    limits = [int(text) for text in texts if re.fullmatch("[0-9]{1,20}", text)]
    size = min([int(total[1]) * 1024, *limits])
    line = human_size(size) + (", the limit of this cgroup" if size in limits else "")
    return faulty("memory", "memory-low", line) if size < MEMORY_LOW else ok("memory", line)


def _ptrace(seen: Observation) -> Item:
    scope = seen.system.text(PTRACE_SCOPE)
    setting = f" (kernel.yama.ptrace_scope is {scope})" if scope else ""
    if seen.ptrace_error == 0:
        return ok("ptrace", f"a child can be traced{setting}")
    if seen.ptrace_error:
        cause = "cpu-emulated" if seen.ptrace_error == errno.ENOSYS else "ptrace-denied"
        return faulty("ptrace", cause, f"ptrace: {os.strerror(seen.ptrace_error)}{setting}")
    if scope == "3":
        return faulty("ptrace", "ptrace-denied", f"nobody may trace a process{setting}")
    if scope == "2":
        return faulty("ptrace", "ptrace-denied", f"tracing needs CAP_SYS_PTRACE{setting}", "degrades")
    return unknown("ptrace", f"was not tried on that machine{setting}")


def knows_architecture(debugger: Debugger, gpu: Gpu) -> bool | None:
    if not (gpu.arch and debugger.info and _HAS_FEATURE in debugger.session):
        return None
    return gpu.arch in debugger.info.architectures


def debugger_items(seen: Observation) -> list[Item]:
    if seen.debuggers is None:
        return [unknown("debugger", "was not tried on that machine")]
    if not seen.debuggers:
        return [ok("debugger", "no gdb or rocgdb is on PATH, and gdbproof needs none")]
    return [_judge(name, debugger, seen) for name, debugger in seen.debuggers.items()]


def _judge(name: str, debugger: Debugger, seen: Observation) -> Item:
    session = debugger.session
    title = (
        f"{debugger.path}, {debugger.info.banner}"
        if debugger.info and debugger.info.banner
        else debugger.path
    )
    # gdbproof brings its own GDB, so one that merely lacks the feature stops nothing.
    findings = [
        replace(
            each, line_number=None, effect="degrades" if each.cause == "no-amdgpu-support" else each.effect
        )
        for each in explain_text(session)
        if each.effect != "harmless"
    ]
    lacking = {gpu.arch for gpu in seen.system.gpus if knows_architecture(debugger, gpu) is False}
    findings += [
        finding("gpu-arch-unsupported", f"{name} or its library lacks {arch}") for arch in sorted(lacking)
    ]
    if findings:
        return with_findings(name, f"{title}. {findings[0].summary} {findings[0].line}", *findings)
    if _HAS_FEATURE not in session or _RAN not in session:
        last = "".join(session.strip().splitlines()[-1:]) or "nothing"
        return unknown(name, f"{title}: a trial run of /bin/true ended with: {last}")
    kfd = (seen.devices or {}).get(KFD)
    driver = "and the driver" if kfd and seen.kfd_version else "(there is no driver to try it with)"
    return ok(name, f"{title}: fits {debugger.library or 'its library'} {driver}")
