"""`./nox -s simulator`: the lint and the unit tests of the C++ in simulator/, with trixie's tools."""

import pytest

from gdbproof.containers import images
from gdbproof.gpu.simulator import SOURCE
from gdbproof.platform import Platform
from gdbproof.testbed.provision import tools_image

pytestmark = pytest.mark.cxx


@pytest.fixture(scope="module")
def make(workspace):
    tools = ["clang-format-17", "clang-tidy-17", "doctest-dev"]
    image = images.derive("packages", tools_image(workspace, Platform()), packages=tools)
    with workspace.engine.container(images.ensure(workspace, image)) as container:
        container.put("/", {"simulator": SOURCE})
        script = 'make --keep-going --silent -j"$(nproc)" BUILD=/tmp/build "$@"'
        yield lambda *goals: container.run(["sh", "-c", script, "sh", *goals], cwd="/simulator")


def test_format_and_tidy(make):
    result = make("lint")
    assert result.ok, result.output


def test_unit_tests_under_asan_and_ubsan(make):
    result = make("check", "SANITIZE=1")
    assert result.ok, result.output
