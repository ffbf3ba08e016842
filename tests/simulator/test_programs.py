"""Self-checking HIP programs, compiled by hipcc and run on each simulated chip."""

import pytest

from gdbproof.gpu.simulator import CHIPS

pytestmark = pytest.mark.engine

PROGRAMS = ("maths", "atomics", "lanes", "calls")
LEVELS = ("-O0", "-O1", "-O2", "-O3")


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(gpus, name):
    gpus = gpus.only("gfx906") if name == "maths" else gpus  # It is slow to compile.
    gpus.compile(name, "-O2")
    gpus.check(f"./{name}")


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_program_at_each_level(each_chip, name, level):
    each_chip.compile(name, level)
    each_chip.check(f"./{name}")


def check_clocks_peers_and_cooperative_launch(gpus):
    (chip,) = gpus.chips
    gpus.compile("features", "-O2")
    # gfx11's cycle counter has 20 bits, and Linux 6.12 offers no cooperative launch on gfx12.
    lacking = {"gfx11": "clock", "gfx12": "cooperative"}.get(chip[:5])
    features = [name for name in ("clock", "wall-clock", "peers", "cooperative") if name != lacking]
    for seed in ([], ["--seed=1"]):
        result = gpus.run(chip, "./features", *features, options=[f"--arch={chip},{chip}", *seed])
        assert result.ok, result.output


def test_clocks_peers_and_cooperative_launch(gpus):
    check_clocks_peers_and_cooperative_launch(gpus.only("gfx906"))


def test_clocks_peers_and_cooperative_launch_on_each_chip(each_chip):
    check_clocks_peers_and_cooperative_launch(each_chip)


def test_atomics_that_the_hardware_does_on_floats(each_chip):
    each_chip.compile("atomics", "-O2", "-munsafe-fp-atomics")
    each_chip.check("./atomics")


def check_runtime_api(gpus):
    gpus.compile("runtime", "-O2")
    gpus.compile("runtime", "-O2", "--genco", output="module")
    gpus.check("./runtime", "module")


def test_runtime_api(gpus):
    check_runtime_api(gpus.only("gfx906"))


def test_runtime_api_on_each_chip(each_chip):
    check_runtime_api(each_chip)


def check_printf_and_assert(gpus, level):
    gpus.compile("messages", level)
    for chip in gpus.chips:
        printed = gpus.run(chip, "./messages")
        assert printed.ok, printed.output
        # ROCm 7.2's runtime also warns of a signal that it has not freed.
        assert {line for line in printed.output.splitlines() if "SharedSignalPool" not in line} == {
            f"thread {i}: text {i / 4:.2f} {1 << i % 64:#x}" for i in (0, 23, 46, 69)
        }
        failed = gpus.run(chip, "./messages", "fail")
        assert "Device-side assertion `count == 1 || i != 5' failed" in failed.output
        assert failed.exit_code in (1, 134)  # HIP 7 returns an error where it used to abort.


def test_printf_and_assert(gpus):
    check_printf_and_assert(gpus, "-O2")


@pytest.mark.parametrize("level", LEVELS)
def test_printf_and_assert_at_each_level(each_chip, level):
    check_printf_and_assert(each_chip, level)


@pytest.mark.parametrize("chip", CHIPS)
def test_python_reads_the_chip_as_the_simulator_has_it(gpus, chip):
    properties = gpus.run(chip, "cat", "/sys/class/kfd/kfd/topology/nodes/1/properties").output
    capability = int(dict(line.split() for line in properties.splitlines())["capability"])
    assert bool(capability & 0x40000) == CHIPS[chip]
