"""Whether the debuggers on PATH fit the installed library and driver, found by running them."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gdbproof.causes.catalogue import finding
from gdbproof.causes.explain import explain_text
from gdbproof.diagnose.doctor.items import Item, ok, unknown, with_findings
from gdbproof.diagnose.doctor.observation import Debugger, Observation
from gdbproof.gpu.host import KFD
from gdbproof.gpu.topology import Gpu
from gdbproof.support.machine import LocalMachine

NAMES = ("gdb", "rocgdb")
TRIAL_SECONDS = 30
SESSION_LIMIT = 1 << 16
_HAS_FEATURE = "AMDGPU precise memory access reporting is"
_RAN = "exited normally]"


def try_debuggers(gpus: Sequence[Gpu]) -> dict[str, Debugger]:
    # Setting an architecture asks both GDB and the library for it. Running any program makes the library
    # check the driver, and takes no GPU from another debugger.
    architectures = [f"set architecture amdgcn:{arch}" for arch in sorted({gpu.arch for gpu in gpus} - {""})]
    commands = ["show version", "show amdgpu precise-memory", "run", *architectures]
    arguments = ["-nx", "-batch", *(f"--eval-command={command}" for command in commands), "/bin/true"]
    debuggers = {}
    for name in NAMES:
        if path := shutil.which(name):
            trial = LocalMachine().run([path, *arguments], env={"LC_ALL": "C"}, timeout=TRIAL_SECONDS)
            ending = f"\n{name} {trial.stopped}" if trial.stopped else ""
            debuggers[name] = Debugger(path, _library(path), trial.output[:SESSION_LIMIT] + ending)
    return debuggers


def _library(program: str) -> str | None:
    listing = LocalMachine().run(["ldd", program], timeout=TRIAL_SECONDS).output
    found = re.search(r"librocm-dbgapi\S* => (/.*) \(0x", listing)
    return str(Path(found[1]).resolve()) if found else None


def knows_architecture(debugger: Debugger, gpu: Gpu) -> bool | None:
    if not gpu.arch or _HAS_FEATURE not in debugger.session:
        return None
    return (
        re.search(rf'architecture is (set to|assumed to be) "?amdgcn:{gpu.arch}\b', debugger.session)
        is not None
    )


def debugger_items(seen: Observation) -> list[Item]:
    if seen.debuggers is None:
        return [unknown("debugger", "was not tried on that machine")]
    if not seen.debuggers:
        return [ok("debugger", "no gdb or rocgdb is on PATH, and gdbproof needs none")]
    return [_judge(name, debugger, seen) for name, debugger in seen.debuggers.items()]


def _judge(name: str, debugger: Debugger, seen: Observation) -> Item:
    session = debugger.session
    version = re.search(r"^GNU gdb .*", session, re.MULTILINE)
    title = f"{debugger.path}, {version[0]}" if version else debugger.path
    # gdbproof brings its own GDB, so one that merely lacks the feature stops nothing.
    findings = [
        replace(
            each, line_number=None, effect="degrades" if each.cause == "no-amdgpu-support" else each.effect
        )
        for each in explain_text(session)
        if each.effect != "harmless"
    ]
    lacking = {gpu.arch for gpu in seen.host.gpus if knows_architecture(debugger, gpu) is False}
    findings += [
        finding("gpu-arch-unsupported", f"{name} or its library lacks {arch}") for arch in sorted(lacking)
    ]
    if findings:
        return with_findings(name, f"{title}. {findings[0].summary} {findings[0].line}", *findings)
    if _HAS_FEATURE not in session or _RAN not in session:
        last = "".join(session.strip().splitlines()[-1:]) or "nothing"
        return unknown(name, f"{title}: its trial did not end as it should, but with: {last}")
    kfd = (seen.devices or {}).get(KFD)
    driver = "and the driver" if kfd and seen.kfd_version else "(no driver was there to try it with)"
    return ok(name, f"{title}: fits {debugger.library or 'its library'} {driver}")
