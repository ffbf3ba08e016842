"""Debian's tests of rocRAND and hipRAND, which check themselves. They take over an hour for each chip.

ROCRAND_SECONDS lowers each program's time limit, and `pytest -s` shows the counts.
"""

import os
import re
from functools import cache

import pytest

from gdbproof.containers import images
from gdbproof.gpu.simulator import CHIPS

pytestmark = [pytest.mark.engine, pytest.mark.e2e]

PACKAGES = ["librocrand1-tests", "libhiprand1-tests"]
# Debian builds them for these chips only from ROCm 7.2 on.
IN_EXPERIMENTAL = ("gfx942", "gfx1151", "gfx1201")
SECONDS_EACH = float(os.environ.get("ROCRAND_SECONDS", "600"))
# Seeding this generator from the host is quadratic in its threads, and takes over ten minutes.
LFSR113 = "406"


@pytest.fixture(scope="module")
def with_rocrand(workspace, open_gpus, suite_tools):
    @cache
    def gpus_of(suite):
        image = images.derive("packages", suite_tools(suite), packages=PACKAGES)
        return open_gpus(images.ensure(workspace, image), suite)

    return lambda chip: gpus_of("experimental" if chip in IN_EXPERIMENTAL else "trixie")


def too_slow(gpus, program):
    """The cases that seed LFSR113, as gtest's patterns. One would use up the time of all that follow it."""
    if program.endswith("_lfsr113_prng"):
        return ["*"]
    listing = gpus.container.run([program, "--gtest_list_tests"]).output
    cases = re.findall(rf"^  (\S+) +# GetParam\(\) = {LFSR113}$", listing, re.M)
    return [f"*.{case}" for case in cases]


def run(gpus, chip, program):
    chosen = f"--gtest_filter=-{':'.join(too_slow(gpus, program))}"
    return gpus.run(chip, program, chosen, timeout=SECONDS_EACH)


@pytest.mark.parametrize("chip", CHIPS)
def test_nothing_that_finishes_is_wrong(with_rocrand, chip):
    gpus = with_rocrand(chip)
    folders = [f"/usr/libexec/rocm/{package}" for package in PACKAGES]
    programs = gpus.container.run(["find", *folders, "-type", "f", "-name", "test_*"]).output.split()
    results = {program: run(gpus, chip, program) for program in sorted(programs)}
    wrong = [
        f"{program}:\n{result.output[-1000:]}"
        for program, result in results.items()
        if re.search(r"^\[  FAILED  \]", result.output, re.M) or not (result.ok or result.stopped)
    ]
    passed = sum(result.output.count("[       OK ]") for result in results.values())
    cut_off = sum(bool(result.stopped) for result in results.values())
    print(f"{chip}: {passed} cases passed; of {len(results)} programs, {cut_off} cut off, {len(wrong)} wrong")
    assert not wrong, "\n".join(wrong)
    assert passed
