from contextlib import ExitStack
from copy import copy
from functools import cache
from pathlib import Path

import pytest

from gdbproof.containers import images
from gdbproof.gpu.simulator import CHIPS, Simulator

PROGRAMS = Path(__file__).with_name("programs")
FOLDER = "/tmp/programs"
# At -O0, clang 17 reloads spilled registers before it restores exec, so that code whose lanes diverge
# computes with garbage, on any GPU. The register allocator of the other levels does not.
SOUND_O0 = ("-O0", "-mllvm", "-optimize-regalloc")

# The chips that trixie's compiler, runtime or amd-dbgapi lacks, and the first suite that has all three.
NEWER_SUITES = {"gfx1201": "sid", "gfx1151": "experimental"}
# Each target costs a compile, so the default run has three. The e2e run has every chip.
QUICK_CHIPS = ("gfx906", "gfx942", "gfx1100")


class SimulatedGpus:
    """A container with hipcc, the simulator and the sources of programs/."""

    def __init__(self, container, cache, suite):
        self.container = container
        self.suite = suite
        self.chips = QUICK_CHIPS
        self.wrappers = {
            chip: Simulator(architectures=(chip,)).set_up(container, "/tmp", cache).wrapper for chip in CHIPS
        }
        container.put(FOLDER, {path.name: path for path in PROGRAMS.iterdir()})

    def only(self, *chips):
        chosen = copy(self)
        chosen.chips = chips
        return chosen

    def write(self, name, text):
        self.container.put(FOLDER, {name: text.encode()})

    def compile(self, name, level, *flags, chips=None, output=None):
        optimisation = SOUND_O0 if (level, self.suite) == ("-O0", "trixie") else [level]
        targets = [f"--offload-arch={chip}" for chip in chips or self.chips]
        command = ["hipcc", "-std=c++17", *optimisation, *targets, *flags, f"{name}.hip"]
        result = self.container.run([*command, "-o", output or name], cwd=FOLDER)
        assert result.ok, result.output

    def run(self, chip, *command, timeout=300, options=()):
        prefix = [*self.wrappers[chip][:-1], *options, "--"]
        return self.container.run([*prefix, *command], cwd=FOLDER, timeout=timeout)

    def check(self, *command, chips=None):
        """Run a self-checking program on each chip."""
        for chip in chips or self.chips:
            result = self.run(chip, *command)
            assert result.ok, f"on {chip}:\n{result.output}"
            assert " checked, 0 wrong\n" in result.output


@pytest.fixture(scope="session")
def open_gpus(workspace):
    with ExitStack() as containers:
        yield lambda image, suite="trixie": SimulatedGpus(
            containers.enter_context(workspace.engine.container(image)), workspace.cache, suite
        )


@pytest.fixture(scope="session")
def gpus_of_suite(workspace, open_gpus, suite_tools):
    return cache(lambda suite: open_gpus(images.ensure(workspace, suite_tools(suite)), suite))


@pytest.fixture(scope="session")
def gpus(gpus_of_suite):
    return gpus_of_suite("trixie")


@pytest.fixture(params=[pytest.param(chip, marks=pytest.mark.e2e) for chip in CHIPS])
def each_chip(request, gpus_of_suite):
    """As `gpus`, for each chip in turn, in a suite that has it. The test is then marked e2e."""
    return gpus_of_suite(NEWER_SUITES.get(request.param, "trixie")).only(request.param)
