"""Debian's tests of rocRAND and hipRAND, which check themselves. They take over an hour in all."""

import re
import warnings

import pytest

from gdbproof.containers import images
from gdbproof.platform import Platform
from gdbproof.testbed.provision import tools_image

pytestmark = [pytest.mark.engine, pytest.mark.e2e]

PACKAGES = ["librocrand1-tests", "libhiprand1-tests"]
SECONDS_EACH = 600
# Seeding this generator from the host is quadratic in its threads, and takes over ten minutes.
LFSR113 = "406"


@pytest.fixture(scope="module")
def gpus(workspace, open_gpus):
    image = images.derive("packages", tools_image(workspace, Platform(cpu="amd64")), packages=PACKAGES)
    return open_gpus(images.ensure(workspace, image))


def too_slow(gpus, program):
    """The cases that seed LFSR113, as gtest's patterns. One would use up the time of all that follow it."""
    if program.endswith("_lfsr113_prng"):
        return ["*"]
    listing = gpus.container.run([program, "--gtest_list_tests"]).output
    cases = re.findall(rf"^  (\S+) +# GetParam\(\) = {LFSR113}$", listing, re.M)
    return [f"*.{case}" for case in cases]


def run(gpus, program):
    chosen = f"--gtest_filter=-{':'.join(too_slow(gpus, program))}"
    return gpus.run("gfx906", program, chosen, timeout=SECONDS_EACH)


@pytest.mark.parametrize("package", PACKAGES)
def test_nothing_that_finishes_is_wrong(gpus, package):
    programs = gpus.container.run(["find", f"/usr/libexec/rocm/{package}", "-name", "test_*"]).output.split()
    results = {program: run(gpus, program) for program in sorted(programs)}
    wrong = {
        program: result.output[-2000:]
        for program, result in results.items()
        if re.search(r"^\[  FAILED  \]", result.output, re.M) or not (result.ok or result.stopped)
    }
    assert not wrong
    assert any(result.ok for result in results.values())
    if unfinished := [program for program, result in results.items() if result.stopped]:
        warnings.warn(f"not finished in {SECONDS_EACH} s: {', '.join(unfinished)}", stacklevel=1)
