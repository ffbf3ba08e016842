"""Whether the debuggers on PATH fit the installed library and driver, found by running them."""

import re
import shutil
from pathlib import Path

from msgspec.structs import replace

from gdbproof.causes.catalogue import finding
from gdbproof.causes.explain import explain_text
from gdbproof.diagnose.doctor.items import Item, ok, unknown, with_findings
from gdbproof.diagnose.doctor.observation import Debugger, Observation
from gdbproof.gpu.gdb_info import ask_gdb
from gdbproof.gpu.system import KFD
from gdbproof.gpu.topology import Gpu
from gdbproof.support.machine import LocalMachine

NAMES = ("gdb", "rocgdb")
TRIAL_SECONDS = 30
SESSION_LIMIT = 1 << 16
_HAS_FEATURE = "AMDGPU precise memory access reporting is"
_RAN = "exited normally]"


def try_debuggers() -> dict[str, Debugger]:
    # Running any program makes the library check the driver, and takes no GPU from another debugger.
    arguments = ["-nx", "-batch", "-ex=show amdgpu precise-memory", "-ex=run", "/bin/true"]
    debuggers = {}
    for name in NAMES:
        if path := shutil.which(name):
            trial = LocalMachine().run([path, *arguments], env={"LC_ALL": "C"}, timeout=TRIAL_SECONDS)
            session = trial.output[:SESSION_LIMIT] + (f"\n{name} {trial.stopped}" if trial.stopped else "")
            debuggers[name] = Debugger(path, _library(path), session, ask_gdb(LocalMachine(), path))
    return debuggers


def _library(program: str) -> str | None:
    listing = LocalMachine().run(["ldd", program], timeout=TRIAL_SECONDS).output
    found = re.search(r"librocm-dbgapi\S* => (/.*) \(0x", listing)
    return str(Path(found[1]).resolve()) if found else None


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
