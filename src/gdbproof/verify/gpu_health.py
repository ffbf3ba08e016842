"""A known-good kernel, run with no debugger, so that a sick GPU is not blamed on GDB."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gdbproof.errors import NotReady
from gdbproof.machine import Completed, Machine

COMPILE_SECONDS = 300
RUN_SECONDS = 60
_SOURCE = Path(__file__).with_name("known_good.hip")
_NOT_FOUND = 127
_UNKNOWN_TARGET = ("invalid target ID", "unsupported HIP gpu architecture", "cannot find ROCm device library")


def compile_probe(machine: Machine, folder: str, architectures: Sequence[str]) -> None:
    machine.put(folder, {_SOURCE.name: _SOURCE})
    targets = [f"--offload-arch={arch}" for arch in dict.fromkeys(architectures)]
    argv = ["hipcc", "-O1", *targets, _SOURCE.name, "-o", _SOURCE.stem]
    compiled = machine.run(argv, cwd=folder, timeout=COMPILE_SECONDS)
    if compiled.ok:
        return
    if compiled.exit_code == _NOT_FOUND:
        raise NotReady(
            "the testbed has a GPU, but no hipcc to compile for it",
            hint="put hipcc on its PATH (ROCm has it in /opt/rocm/bin), or leave out --testbed",
        )
    names = " and ".join(dict.fromkeys(architectures)) or "the GPU"
    if any(message in compiled.output for message in _UNKNOWN_TARGET):
        raise NotReady(
            f"the testbed's hipcc cannot compile for {names}: {_complaint(compiled)}",
            hint="use an image with a newer ROCm (--testbed IMAGE), or another GPU (--gpu)",
        )
    raise NotReady(
        f"the testbed's hipcc failed on a known-good kernel for {names}: {_complaint(compiled)}",
        hint="repair its HIP installation, or leave out --testbed",
    )


def sickness(machine: Machine, folder: str, launcher: Sequence[str], env: Mapping[str, str]) -> str | None:
    """What is wrong with the GPU, or None. Silence is not health: a launcher may have run nothing."""
    result = machine.run([*launcher, f"./{_SOURCE.stem}"], cwd=folder, env=env, timeout=RUN_SECONDS)
    if result.ok and "device 0 is healthy" in result.output:
        return None
    return f"a known-good kernel failed with no debugger: {_complaint(result)}"


def _complaint(result: Completed) -> str:
    if result.stopped:
        return f"it {result.stopped}"
    lines = result.output.strip().splitlines()
    telling = [line for line in lines if "error:" in line][:1] or lines[-3:]
    return "; ".join(telling)[:600] or f"it printed nothing, and its exit code was {result.exit_code}"
