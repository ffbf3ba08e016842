"""How fast the simulator multiplies two matrices, beside a plain loop on one core."""

import json
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gdbproof.containers import images
from gdbproof.gpu.simulator import DEFAULT_CHIP, Simulator
from gdbproof.support.machine import Machine
from gdbproof.testbed.provision import tools_image
from gdbproof.workspace import Workspace

PROGRAMS = Path(__file__).with_name("simulator_programs")
FOLDER = "/tmp/benchmark"
ROWS = 512
IDLE_SECONDS = 10
REPEATS = 3
STATISTICS = re.compile(r"(\d+) wave instructions, ([\d.]+) s of CPU, (\d+) KiB")


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    """From the kernel's launch until its result is on the host."""
    instructions: int
    cpu_seconds: float
    peak_mib: int
    """These three are the simulator's, over the whole program."""

    def figures(self) -> dict[str, float]:
        return {
            "seconds": round(self.seconds, 3),
            "wave_instructions": self.instructions,
            "wave_instructions_a_second": round(self.instructions / self.seconds),
            "cpu_seconds": self.cpu_seconds,
            "peak_mib": self.peak_mib,
        }


def output_of(machine: Machine, *command: str) -> str:
    result = machine.run(command, cwd=FOLDER)
    if not result.ok:
        raise SystemExit(f"bench: {' '.join(command)} failed:\n{result.output}")
    return result.output


def seconds_in(output: str) -> float:
    return float(re.findall(r"^seconds: (.*)", output, re.M)[0])


def measure_on(machine: Machine, wrapper: tuple[str, ...]) -> dict[str, object]:
    def simulate(level: str, rows: int = ROWS, idle_seconds: int = 0) -> Run:
        simulator, *options = wrapper
        program = f"./tiled{level}", str(rows), str(idle_seconds)
        output = output_of(machine, simulator, "--statistics", *options, *program)
        instructions, cpu_seconds, kib = STATISTICS.findall(output)[0]
        return Run(seconds_in(output), int(instructions), float(cpu_seconds), int(kib) // 1024)

    machine.put(FOLDER, {path.name: path for path in PROGRAMS.iterdir()})
    output_of(machine, "g++", "-O2", "native.cpp", "-o", "native")
    for level in ("-O0", "-O2"):
        output_of(machine, "hipcc", level, f"--offload-arch={DEFAULT_CHIP}", "tiled.hip", f"-otiled{level}")

    native = min(seconds_in(output_of(machine, "./native")) for _ in range(REPEATS))
    optimised = min(simulate("-O2") for _ in range(REPEATS))
    unoptimised = min(simulate("-O0") for _ in range(REPEATS))
    idle = simulate("-O2", 16, IDLE_SECONDS).cpu_seconds - simulate("-O2", 16).cpu_seconds
    return {
        "seconds": {
            "simulated_kernel": round(optimised.seconds, 3),
            "simulated_kernel_O0": round(unoptimised.seconds, 3),
            "native_kernel": round(native, 3),
        },
        "times_native": round(optimised.seconds / native, 1),
        "optimised": optimised.figures(),
        "unoptimised": unoptimised.figures(),
        "ten_times_the_work_groups": simulate("-O2", 10 * ROWS).figures(),
        "idle_share_of_a_core": round(idle / IDLE_SECONDS, 4),
    }


def measure(scratch: Path) -> dict[str, object]:
    """The figures, measured in the testbed's image."""
    with Workspace(scratch, engine=os.environ.get("GDBPROOF_ENGINE")) as workspace:
        image = images.ensure(workspace, tools_image(workspace, workspace.platform("trixie")))
        with workspace.engine.container(image) as container:
            gpu = Simulator(architectures=(DEFAULT_CHIP,)).set_up(container, FOLDER, workspace.cache)
            return measure_on(container, gpu.wrapper)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(folder)), indent=2))
