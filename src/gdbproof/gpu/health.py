"""A known-good kernel, run with no debugger, so that a faulty GPU or compiler is not blamed on GDB."""

import re
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path

from gdbproof.cache import Cache
from gdbproof.errors import NotReady
from gdbproof.gpu.provider import GpuSetup
from gdbproof.gpu.simulator import raise_fault
from gdbproof.gpu.unsupported import rocm_lacks
from gdbproof.support.files import sha256
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import Completed, Machine

COMPILE_SECONDS = 300
RUN_SECONDS = 60
_SOURCE = Path(__file__).with_name("known_good.hip")
_PROGRAM = _SOURCE.stem
_NOT_FOUND = 127
_UNKNOWN_TARGET = ("invalid target ID", "unsupported HIP gpu architecture", "cannot find ROCm device library")


def install_known_good_kernel(
    machine: Machine, folder: str, architectures: Sequence[str], cache: Cache, tools_id: str | None
) -> None:
    """Put the program in `folder`. It is cached if `tools_id` identifies the testbed's compiler."""
    targets = [f"--offload-arch={arch}" for arch in architectures]
    argv = ["hipcc", "-O1", *targets, _SOURCE.name, "-o", _PROGRAM]

    def compile_program() -> None:
        machine.put(folder, {_SOURCE.name: _SOURCE})
        if not (compiled := machine.run(argv, cwd=folder, timeout=COMPILE_SECONDS)).ok:
            raise _compile_error(compiled, architectures)

    def make(entry: Path) -> None:
        compile_program()
        machine.get(f"{folder}/{_PROGRAM}", entry / _PROGRAM)

    if tools_id:
        inputs = {"source": sha256(_SOURCE), "command": " ".join(argv), "compiler": tools_id}
        machine.put(folder, {_PROGRAM: cache.get("program", "known-good kernel", inputs, make) / _PROGRAM})
    else:
        compile_program()


def hipcc_flags(machine: Machine) -> tuple[str, ...]:
    """What the testbed's hipcc needs to make correct code at -O0: see the cause miscompiled-at-O0."""
    version = machine.run(["hipcc", "--version"], timeout=COMPILE_SECONDS).output
    return ("-mllvm", "-optimize-regalloc") if "clang version 17." in version else ()


def gpu_fault(machine: Machine, folder: str, gpu: GpuSetup, env: Mapping[str, str]) -> str | None:
    """What is wrong with the GPU, or None. The program must say so: a launcher may have run nothing."""
    result = machine.run([*gpu.wrapper, f"./{_PROGRAM}"], cwd=folder, env=env, timeout=RUN_SECONDS)
    raise_fault(result)
    if result.ok and "device 0 is healthy" in result.output:
        return None
    if result.exit_code == 128 + signal.SIGSEGV and _trips_over_vdso(machine, folder):
        raise NotReady(
            "ROCm's runtime crashes as it starts: libhsa-runtime64 takes linux-vdso64.so.1 for a library",
            hint='GDB is not at fault: mend the test for "vdso.so" in rocr-runtime\'s os_linux.cpp, '
            "and supply that package with --extra-package",
        )
    return f"a known-good kernel failed with no debugger: {_in_one_line(result)}"


def require_runtime_support(machine: Machine, folder: str, architecture: str) -> None:
    """Once the known-good kernel has failed: raise if the runtime's libraries lack the architecture."""
    for library in _libraries(machine, folder, "libhsa-runtime64|libamdhip64"):
        if not _holds(machine, library, architecture):
            raise rocm_lacks(architecture, "runtime", f"{Path(library).name} does not name it")


def _trips_over_vdso(machine: Machine, folder: str) -> bool:
    """hsa_init reads every library's strings but those of "vdso.so", and ppc64el's vDSO has another name."""
    runtimes = _libraries(machine, folder, "libhsa-runtime64")
    is_affected = any(_holds(machine, library, "vdso.so") for library in runtimes)
    return is_affected and bool(_libraries(machine, folder, "linux-vdso64"))


def _libraries(machine: Machine, folder: str, names: str) -> list[str]:
    """The known-good kernel's libraries whose names start with this pattern."""
    listing = machine.run(["ldd", f"./{_PROGRAM}"], cwd=folder).output
    return re.findall(rf"((?:/\S*)?(?:{names})\S*) \(0x", listing)


def _holds(machine: Machine, file: str, text: str) -> bool:
    return machine.run(["grep", "-qaF", "--", text, file]).ok


def _compile_error(compiled: Completed, architectures: Sequence[str]) -> NotReady:
    if compiled.exit_code == _NOT_FOUND:
        return NotReady(
            "the testbed has a GPU, but no hipcc to compile for it",
            hint="put hipcc on its PATH (ROCm has it in /opt/rocm/bin), or leave out --testbed",
        )
    if any(message in compiled.output for message in _UNKNOWN_TARGET):
        named = next((arch for arch in architectures if arch in _in_one_line(compiled)), architectures[0])
        return rocm_lacks(named, "compiler", _in_one_line(compiled))
    return NotReady(
        f"the testbed's hipcc failed on a known-good kernel: {_in_one_line(compiled)}",
        hint="repair its HIP installation, or leave out --testbed",
    )


def _in_one_line(result: Completed) -> str:
    return why_failed(result).replace("\n", "; ")[:600]
