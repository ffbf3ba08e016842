"""Collecting the doctor's facts from this machine. Nothing is installed or changed."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gdbproof.cache import Cache
from gdbproof.containers import images
from gdbproof.diagnose.doctor.observation import MACHINE_FILES, MEMINFO, Debugger, EngineFacts, Observation
from gdbproof.engine import EMBEDDED, Engine, find_engine, open_engine
from gdbproof.engine.podman import needed_programs
from gdbproof.errors import NotReady
from gdbproof.gpu.choice import HIDING, Unavailable, disguises
from gdbproof.gpu.gdb_info import ask_gdb
from gdbproof.gpu.hardware import probe_engine
from gdbproof.gpu.obstacles import NO_DRIVER, NO_GPU, WSL
from gdbproof.gpu.passthrough import UserOptions
from gdbproof.gpu.system import KERNEL, gpu_root, read_files, read_local_system
from gdbproof.platform import Platform
from gdbproof.support import localtools
from gdbproof.support.archive import Archive
from gdbproof.support.machine import LocalMachine
from gdbproof.support.secrets import mask

_DEBUGGERS = ("gdb", "rocgdb")
TRIAL_SECONDS = 30
SESSION_LIMIT = 1 << 16
_TRACE_ME = """
import ctypes
failed = ctypes.CDLL(None, use_errno=True).ptrace(0, 0, 0, 0)
print(ctypes.get_errno() if failed else 0)
"""


def observe(engine_name: str | None) -> Observation:
    cache = Cache.default()
    seen = _observe_locally(cache)
    address = find_engine(engine_name)
    if missing := _missing_packages(address):
        return replace(seen, engine=EngineFacts(f"not installed: {missing}", "missing"))
    try:
        with open_engine(address, cache) as engine:
            localtools.require_subordinate_ids()  # On any engine, mmdebstrap makes the base image here.
            return _add_engine(seen, engine)
    except NotReady as error:
        return replace(seen, engine=EngineFacts(mask(error.message), "failed", mask(error.hint)))


def _observe_locally(cache: Cache) -> Observation:
    root = gpu_root()
    system = read_local_system(root)
    return Observation(
        files=read_files(Path("/"), MACHINE_FILES) | dict(system.files),
        devices=dict(system.devices),
        kfd_version=system.kfd_version,
        amd_cards=None if system.cards is None else len(system.cards),
        groups=tuple(sorted({os.getegid(), *os.getgroups()})),
        variables={name: os.environ[name] for name in HIDING if name in os.environ} | disguises(os.environ),
        ptrace_error=_try_ptrace(),
        free_bytes={"the cache": _free_bytes(cache.root)},
        debuggers=_try_debuggers(),
    )


def _missing_packages(address: str) -> str:
    """What opening this engine would install."""
    programs = {"ssh": "openssh-client"} if address.startswith("ssh:") else {}
    if address == EMBEDDED:
        programs = needed_programs()
    return ", ".join(package for program, package in programs.items() if not shutil.which(program))


def _add_engine(seen: Observation, engine: Engine) -> Observation:
    about, embedded = engine.info, engine.is_embedded
    description = f"{engine.description}, " + ("embedded" if embedded else f"at {engine.url}")
    facts = EngineFacts(
        description,
        rootless=about.rootless,
        runtime=about.runtime,
        remote=engine.is_remote,
        embedded=embedded,
    )
    if engine.is_remote:
        memory = {MEMINFO: f"MemTotal: {about.memory // 1024} kB\n"} if about.memory else {}
        return _add_remote_gpus(
            Observation(files=memory, variables=seen.variables, free_bytes=seen.free_bytes, engine=facts),
            engine,
        )
    free = dict(seen.free_bytes or {})
    if about.storage and not embedded:
        free["the engine's images"] = _free_bytes(about.storage)
    return replace(seen, engine=facts, free_bytes=free)


def _add_remote_gpus(seen: Observation, engine: Engine) -> Observation:
    """Another machine can be seen only from a container, so this needs an image from an earlier run."""
    image = images.platform_image(Platform("trixie", cpu=engine.cpu), Archive()).tag
    if not engine.image_id(image):
        return seen
    try:
        with probe_engine(engine, image, UserOptions()) as probe:
            system = probe.system
    except Unavailable as lack:
        refusal = None if lack.obstacle in (NO_DRIVER, NO_GPU, WSL) else lack.obstacle.line
        files = seen.files | {KERNEL: engine.info.kernel or ""}
        return replace(seen, files=files, devices={}, remote_lacks_nodes=refusal)
    return replace(
        seen,
        files=seen.files | dict(system.files),
        devices=dict(system.devices),
        kfd_version=system.kfd_version,
    )


def _try_ptrace() -> int | None:
    attempt = subprocess.run([sys.executable, "-ISc", _TRACE_ME], capture_output=True, text=True)
    return int(attempt.stdout) if attempt.returncode == 0 else None


def _free_bytes(folder: Path) -> int:
    """For a folder that is missing or closed to this user, that of the nearest one above it."""
    with suppress(OSError):
        return shutil.disk_usage(folder).free
    return _free_bytes(folder.parent)


def _try_debuggers() -> dict[str, Debugger]:
    # Running any program makes the library check the driver, and takes no GPU from another debugger.
    arguments = ["-nx", "-batch", "-ex=show amdgpu precise-memory", "-ex=run", "/bin/true"]
    debuggers = {}
    for name in _DEBUGGERS:
        if path := shutil.which(name):
            trial = LocalMachine().run([path, *arguments], env={"LC_ALL": "C"}, timeout=TRIAL_SECONDS)
            session = trial.output[:SESSION_LIMIT] + (f"\n{name} {trial.stopped}" if trial.stopped else "")
            debuggers[name] = Debugger(path, _library(path), mask(session), ask_gdb(LocalMachine(), path))
    return debuggers


def _library(program: str) -> str | None:
    listing = LocalMachine().run(["ldd", program], timeout=TRIAL_SECONDS).output
    found = re.search(r"librocm-dbgapi\S* => (/.*) \(0x", listing)
    return str(Path(found[1]).resolve()) if found else None
