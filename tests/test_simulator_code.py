"""`./nox -s simulator`: the lint and the unit tests of the C++ in simulator/, with trixie's tools."""

from contextlib import contextmanager

import pytest

from gdbproof.containers import images
from gdbproof.gpu.simulator import SOURCE


@contextmanager
def make_in(workspace, tools, *packages):
    image = images.derive("packages", tools, packages=list(packages))
    with workspace.engine.container(images.ensure(workspace, image)) as container:
        container.put("/", {"simulator": SOURCE})
        script = 'make --keep-going --silent -j"$(nproc)" BUILD=/tmp/build "$@"'
        yield lambda *goals: container.run(["sh", "-c", script, "sh", *goals], cwd="/simulator")


@pytest.fixture(scope="module")
def make(workspace, suite_tools):
    with make_in(workspace, suite_tools("trixie"), "clang-format-17", "clang-tidy-17", "doctest-dev") as run:
        yield run


@pytest.mark.cxx
def test_format_and_tidy(make):
    result = make("lint")
    assert result.ok, result.output


@pytest.mark.cxx
def test_unit_tests_under_asan_and_ubsan(make):
    result = make("check", "SANITIZE=1")
    assert result.ok, result.output


@pytest.mark.engine
@pytest.mark.e2e
def test_unit_tests_that_need_a_newer_llvm(workspace, suite_tools):
    with make_in(workspace, suite_tools("sid"), "doctest-dev", "llvm-21") as make:
        result = make("check", "SANITIZE=1", "LLVM=21")
    assert result.ok, result.output
    assert "| 0 skipped" in result.output
