"""A known-good kernel, run with no debugger, so that a faulty GPU or compiler is not blamed on GDB."""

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
_LIBRARIES_WITHOUT = """
for library in $(ldd "./$1" 2>/dev/null | grep -oE '/[^ ]*lib(hsa-runtime64|amdhip64)[^ ]*'); do
    grep -qF -- "$2" "$library" || echo "$library"
done
"""
# hsa_init reads every library's strings but those of "vdso.so", and ppc64el's vDSO has another name.
_TRIPS_OVER_VDSO = """
ldd "./$1" | grep -q linux-vdso64 &&
    grep -qaF vdso.so "$(ldd "./$1" | grep -oE '/[^ ]*libhsa-runtime64[^ ]*')"
"""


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
    crashed = result.exit_code == 128 + signal.SIGSEGV
    if crashed and machine.run(["sh", "-c", _TRIPS_OVER_VDSO, "sh", _PROGRAM], cwd=folder).ok:
        raise NotReady(
            "ROCm's runtime crashes as it starts: libhsa-runtime64 takes linux-vdso64.so.1 for a library",
            hint='GDB is not at fault: mend the test for "vdso.so" in rocr-runtime\'s os_linux.cpp, '
            "and supply that package with --extra-package",
        )
    return f"a known-good kernel failed with no debugger: {_in_one_line(result)}"


def require_runtime_support(machine: Machine, folder: str, architecture: str) -> None:
    """Once the known-good kernel has failed: raise if the runtime's libraries lack the architecture."""
    result = machine.run(["sh", "-c", _LIBRARIES_WITHOUT, "sh", _PROGRAM, architecture], cwd=folder)
    if libraries := result.output.split():
        raise rocm_lacks(architecture, "runtime", f"{Path(libraries[0]).name} does not name it")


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
