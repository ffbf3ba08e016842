"""Self-checking HIP programs, compiled by hipcc and run on each simulated chip."""

import pytest

from gdbproof.gpu.simulator import CHIPS

pytestmark = pytest.mark.engine

PROGRAMS = ("maths", "atomics", "lanes", "calls")
OTHER_LEVELS = [pytest.param(level, marks=pytest.mark.e2e) for level in ("-O0", "-O1", "-O3")]


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(gpus, name):
    chips = ["gfx906"] if name == "maths" else CHIPS  # It is slow to compile.
    gpus.compile(name, "-O2", chips=chips)
    gpus.check(f"./{name}", chips=chips)


@pytest.mark.e2e
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_program_at_each_level(gpus, name, level):
    gpus.compile(name, level)
    gpus.check(f"./{name}")


@pytest.mark.e2e
def test_atomics_that_the_hardware_does_on_floats(gpus):
    gpus.compile("atomics", "-O2", "-munsafe-fp-atomics")
    gpus.check("./atomics")


@pytest.mark.parametrize("chips", [["gfx906"], pytest.param(CHIPS, marks=pytest.mark.e2e)], ids=",".join)
def test_runtime_api(gpus, chips):
    gpus.compile("runtime", "-O2", chips=chips)
    gpus.compile("runtime", "-O2", "--genco", chips=chips, output="module")
    gpus.check("./runtime", "module", chips=chips)


@pytest.mark.parametrize(
    "chip", [chip if chip == "gfx906" else pytest.param(chip, marks=pytest.mark.e2e) for chip in CHIPS]
)
def test_clocks_peers_and_cooperative_launch(gpus, chip):
    gpus.compile("features", "-O2", chips=[chip])
    # Linux 6.12 offers no cooperative launch on gfx12.
    features = ["clocks", "peers", *([] if chip.startswith("gfx12") else ["cooperative"])]
    for seed in ([], ["--seed=1"]):
        result = gpus.run(chip, "./features", *features, options=[f"--arch={chip},{chip}", *seed])
        assert result.ok, result.output


@pytest.mark.parametrize("level", ["-O2", *OTHER_LEVELS])
def test_printf_and_assert(gpus, level):
    gpus.compile("messages", level)
    for chip in CHIPS:
        printed = gpus.run(chip, "./messages")
        assert printed.ok, printed.output
        assert set(printed.output.splitlines()) == {
            f"thread {i}: text {i / 4:.2f} {1 << i % 64:#x}" for i in (0, 23, 46, 69)
        }
        failed = gpus.run(chip, "./messages", "fail")
        assert "Device-side assertion `count == 1 || i != 5' failed" in failed.output
        assert failed.exit_code == 134


@pytest.mark.parametrize("chip", CHIPS)
def test_python_reads_the_chip_as_the_simulator_has_it(gpus, chip):
    properties = gpus.run(chip, "cat", "/sys/class/kfd/kfd/topology/nodes/1/properties").output
    capability = int(dict(line.split() for line in properties.splitlines())["capability"])
    assert bool(capability & 0x40000) == CHIPS[chip]
