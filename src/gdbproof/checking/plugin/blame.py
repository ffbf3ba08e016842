"""Who is at fault when a check fails: the GDB, or the machine that it ran on."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from gdbproof.causes.catalogue import catalogue, finding
from gdbproof.causes.explain import explain_text
from gdbproof.checking.plugin.workdir import Hang, killed_from_outside
from gdbproof.errors import NotReady
from gdbproof.gpu.simulator import forbids_ptrace
from gdbproof.results import Finding
from gdbproof.support.files import GIB, human_size
from gdbproof.support.machine import Machine

KERNEL_FAULTS = {"gpu-memory-fault", "gpu-illegal-instruction", "gpu-trap"}
PROGRAM_KILLED = "terminated with signal SIGKILL"
_OF_THE_MACHINE = ("ptrace-denied", "cpu-emulated", "disk-full", "build-oom")
_NO_MEMORY = re.compile(
    r"(?i)cannot allocate memory|memory exhausted|bad_alloc|MemoryError|failed to map segment"
)
# The files of the testbed's cgroup, in version 2 and 1. A container sees its own at the top.
_READ_MEMORY = """
ulimit -v | sed 's/^/address_space /'
v2=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
v1=/sys/fs/cgroup/memory$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
test -d "$v1" || v1=/sys/fs/cgroup/memory
cat "$v2/memory.events" "$v1/memory.oom_control"
sed 's/^/max /' "$v1/memory.failcnt"
sed 's/^/limit /' "$v2/memory.max" "$v1/memory.limit_in_bytes"
"""


@dataclass(frozen=True)
class MemoryState:
    """Each limit is 0 if there is none."""

    kills: int
    """By the kernel's OOM killer."""
    times_at_limit: int
    limit: int
    address_space: int

    @classmethod
    def of(cls, machine: Machine) -> "MemoryState":
        output = machine.run(["sh", "-c", _READ_MEMORY]).output
        # Version 1 writes "no limit" as a number of 19 digits.
        found = {key: int(value) for key, value in re.findall(r"(?m)^(\w+) (\d{1,18})$", output)}
        return cls(*(found.get(key, 0) for key in ("oom_kill", "max", "limit", "address_space")))


def findings_in(
    evidence: str, reason: str, provoked: Collection[str], known: Sequence[Finding] = ()
) -> list[Finding]:
    """The causes of a check's failure, after those that are `known` from its symptom."""
    findings = list(known)
    left_out = {*provoked, *(each.cause for each in known)}
    for each in explain_text(f"{evidence}\n{reason}"):
        if each.effect == "harmless" or each.cause in left_out:
            continue
        if not catalogue().causes[each.cause].general:
            findings.append(each)
        elif not known:  # The check's reason says more than "GDB crashed".
            findings.append(replace(each, summary=reason))
    return findings


def machines_fault(
    machine: Machine,
    before: MemoryState,
    error: BaseException | None,
    text: str,
    provoked: Collection[str],
    *,
    traced: bool,
) -> NotReady | None:
    """What the testbed did to a check that failed with this error and printed this text.

    `traced` says that the check needs ptrace.
    """
    now = MemoryState.of(machine)
    # Short of killing anything, a tight limit makes the kernel read each page of a program again and again.
    thrashed = isinstance(error, Hang) and 0 < now.limit < GIB and now.times_at_limit > before.times_at_limit
    if now.kills > before.kills or thrashed:
        return _out_of_memory(f", at its limit of {human_size(now.limit)}" if now.limit else "")
    if now.address_space and _NO_MEMORY.search(text):
        return _out_of_memory(f", at its ulimit -v of {human_size(now.address_space * 1024)}")
    if isinstance(error, NotReady):
        return None
    for each in explain_text(text):
        if each.cause in _OF_THE_MACHINE and each.cause not in provoked:
            return NotReady(f"{each.summary} ({each.line})", hint=each.remedy)
    if PROGRAM_KILLED in text and PROGRAM_KILLED not in provoked:
        return killed_from_outside("the program under GDB")
    if traced and forbids_ptrace(machine):
        return NotReady("this testbed forbids ptrace", hint=finding("ptrace-denied", "").remedy)
    return None


def _out_of_memory(limit: str) -> NotReady:
    return NotReady(f"the testbed ran out of memory{limit}", hint=finding("out-of-memory", "").remedy)
