from contextlib import ExitStack
from pathlib import Path

import pytest

from gdbproof.gpu.simulator import CHIPS, Simulator

PROGRAMS = Path(__file__).with_name("programs")
FOLDER = "/tmp/programs"
# At -O0, clang 17 reloads spilled registers before it restores exec, so that code whose lanes diverge
# computes with garbage, on any GPU. The register allocator of the other levels does not.
SOUND_O0 = ("-O0", "-mllvm", "-optimize-regalloc")


class SimulatedGpus:
    """A container with hipcc, the simulator and the sources of programs/."""

    def __init__(self, container, cache):
        self.container = container
        self.wrappers = {
            chip: Simulator(architectures=(chip,)).set_up(container, "/tmp", cache).wrapper for chip in CHIPS
        }
        container.put(FOLDER, {path.name: path for path in PROGRAMS.iterdir()})

    def write(self, name, text):
        self.container.put(FOLDER, {name: text.encode()})

    def compile(self, name, level, *flags, chips=CHIPS, output=None):
        optimisation = SOUND_O0 if level == "-O0" else [level]
        targets = [f"--offload-arch={chip}" for chip in chips]
        command = ["hipcc", "-std=c++17", *optimisation, *targets, *flags, f"{name}.hip"]
        result = self.container.run([*command, "-o", output or name], cwd=FOLDER)
        assert result.ok, result.output

    def run(self, chip, *command, timeout=300, options=()):
        prefix = [*self.wrappers[chip][:-1], *options, "--"]
        return self.container.run([*prefix, *command], cwd=FOLDER, timeout=timeout)

    def check(self, *command, chips=CHIPS):
        """Run a self-checking program on each chip."""
        for chip in chips:
            result = self.run(chip, *command)
            assert result.ok, f"on {chip}:\n{result.output}"
            assert result.output.endswith(" checked, 0 wrong\n")


@pytest.fixture(scope="session")
def open_gpus(workspace):
    with ExitStack() as containers:
        yield lambda image: SimulatedGpus(
            containers.enter_context(workspace.engine.container(image)), workspace.cache
        )


@pytest.fixture(scope="session")
def gpus(open_gpus, tools_image):
    return open_gpus(tools_image)
