"""The simulated GPU of simulator/: compiling it in a testbed, running on it, and noticing its faults."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gdbproof import __version__
from gdbproof.cache import Cache, digest
from gdbproof.errors import BadInput, NotReady, suggest
from gdbproof.gpu.provider import GpuDevice, GpuProvider, GpuSetup
from gdbproof.provenance import GpuRecord, SimulatorRecord
from gdbproof.support import progress
from gdbproof.support.files import DATA, sha256
from gdbproof.support.logs import why_failed
from gdbproof.support.machine import Completed, Machine

SOURCE = DATA / "simulator"
PROGRAM = "gdbproof-simulator"
_CHIP_ROWS = re.findall(r'\{"(gfx\w+)",([^}]*)\}', (SOURCE / "isa/chip.h").read_text())
# The chips that can run kernels, and whether each has precise memory reporting.
CHIPS = {name: "precise_memory" in features for name, features in _CHIP_ROWS}
DEFAULT_CHIP = next(iter(CHIPS))
MOST_GPUS = 8
HIGHEST_SEED = 2**32 - 1
COMPILE_SECONDS = 1800

_FILES = (PROGRAM, "libgdbproof-simulator.so")
_FAULT_EXIT_CODE = 125
_CURE = (
    "give the testbed hipcc, g++ and make (on Debian 13: apt-get install hipcc g++ make) and allow ptrace, "
    "or verify a recipe, an artifact or packages in gdbproof's own testbed"
)
_MISSING_TOOLS = 'for tool; do command -v "$tool" >/dev/null || echo "$tool"; done'
# ptrace(PTRACE_TRACEME), which fails where a seccomp profile or Yama forbids debugging.
_TRY_PTRACE = """
my $number = {x86_64 => 101, aarch64 => 117, ppc64le => 26}->{(POSIX::uname())[4]};
print 'forbidden' if $number and syscall($number, 0, 0, 0, 0) < 0;
"""
_DESCRIBE_COMPILER = "uname -m; g++ --version; getconf GNU_LIBC_VERSION"


class SimulatorFault(NotReady):
    """The simulator met something that it does not model, or crashed. GDB is not to blame."""


@dataclass(frozen=True, kw_only=True)
class Simulator(GpuProvider):
    architectures: tuple[str, ...]
    seed: int | None = None
    no_hardware: str | None = None
    """Why there is no real GPU, if the simulator is the default and the user did not ask for it."""

    def set_up(self, machine: Machine, folder: str, cache: Cache) -> GpuSetup:
        if lack := _what_is_lacking(machine):
            reason = f"the simulator cannot run: {lack}"
            if self.no_hardware:
                return GpuSetup(reason=f"{self.no_hardware}, and {reason}", cure=_CURE)
            raise NotReady(reason, hint=_CURE)
        built = compile_simulator(machine, f"{folder}/simulator-build", cache)
        machine.put(f"{folder}/simulator", {name: built / name for name in _FILES})
        # amd-dbgapi offers precise memory only if every GPU has it.
        precise = all(CHIPS.get(arch, False) for arch in self.architectures)
        about = SimulatorRecord(
            name=PROGRAM, version=__version__, source=digest(_source_digests()), seed=self.seed
        )
        return GpuSetup(
            kind="simulator",
            devices=tuple(GpuDevice(arch, precise) for arch in self.architectures if arch in CHIPS),
            wrapper=command_prefix(f"{folder}/simulator", self.architectures, self.seed),
            provenance=GpuRecord(simulator=about, architectures=self.architectures),
        )


def check_architectures(architectures: Sequence[str]) -> None:
    """The first GPU must be one that runs kernels. Others need only appear in the topology."""
    first, *others = architectures
    if first not in CHIPS:
        hint = f"choose from: {', '.join(CHIPS)}" if first.startswith("gfx") else suggest(first, CHIPS)
        raise BadInput(f'the simulator cannot run kernels for "{first}"', hint=hint)
    for arch in others:
        if not re.fullmatch(r"gfx[0-9]{1,2}[0-9a-f]{2}", arch):
            raise BadInput(f'"{arch}" is not a GPU architecture', hint="write a list such as gfx906,gfx90a")
    if len(architectures) > MOST_GPUS:
        raise BadInput(f"at most {MOST_GPUS} GPUs can be simulated", hint="name fewer architectures")


def command_prefix(
    folder: str | Path, architectures: Sequence[str], seed: int | None, *options: str
) -> tuple[str, ...]:
    """Runs the command that follows it on the simulator in `folder`."""
    seeded = () if seed is None else ("--seed", str(seed))
    return f"{folder}/{PROGRAM}", "--arch", ",".join(architectures), *seeded, *options, "--"


def shell_prefix(gpu: GpuSetup) -> tuple[str, ...]:
    """The wrapper for a shell, whose exit code is its own even if one of its programs was refused."""
    return (*gpu.wrapper[:-1], "--own-status", "--") if gpu.kind == "simulator" else gpu.wrapper


def compile_simulator(machine: Machine, scratch: str, cache: Cache) -> Path:
    """The cache's folder with the simulator, as compiled by this machine's compiler in `scratch`."""

    def make(entry: Path) -> None:
        with progress.step("compiling the GPU simulator") as step:
            machine.put(scratch, {name: SOURCE / name for name in sources})
            argv = ["sh", "-c", 'make -j"$(nproc)" BUILD=build']
            result = machine.run(argv, cwd=scratch, timeout=COMPILE_SECONDS, watch=step.show)
        if not result.ok:
            raise NotReady(
                f"the simulator does not compile:\n{why_failed(result)}",
                hint="it needs g++ 12 or later; --no-simulate does without it",
            )
        for name in _FILES:
            machine.get(f"{scratch}/build/{name}", entry / name)
            (entry / name).chmod(0o755)

    sources = _source_digests()
    compiler = machine.run(["sh", "-c", _DESCRIBE_COMPILER], env={"LC_ALL": "C"}).output
    return cache.get("simulator", "GPU simulator", {"source": digest(sources), "compiler": compiler}, make)


def raise_fault(result: Completed) -> None:
    """Raise SimulatorFault if the simulator ended this command, or a program that it then waited for."""
    if result.exit_code != _FAULT_EXIT_CODE and not result.stopped:
        return
    if fault := re.search(rf"{PROGRAM}: error: (.*)", result.output):
        raise SimulatorFault(
            f"the simulator stopped: {fault[1].strip()}",
            hint="GDB is not at fault: report this to gdbproof, and run the check on hardware meanwhile",
        )


def _what_is_lacking(machine: Machine) -> str | None:
    if missing := machine.run(["sh", "-c", _MISSING_TOOLS, "sh", "hipcc", "g++", "make"]).output.split():
        return f"this testbed has no {' or '.join(missing)}"
    return "this testbed forbids ptrace" if forbids_ptrace(machine) else None


def forbids_ptrace(machine: Machine) -> bool:
    return machine.run(["perl", "-MPOSIX", "-e", _TRY_PTRACE]).output == "forbidden"


def _source_digests() -> dict[str, str]:
    sources = (path for path in sorted(SOURCE.rglob("*")) if path.suffix in (".cpp", ".h", ".hpp"))
    names = (path.relative_to(SOURCE) for path in (SOURCE / "Makefile", *sources))
    return {str(name): sha256(SOURCE / name) for name in names if name.parts[0] not in ("tests", "build")}
