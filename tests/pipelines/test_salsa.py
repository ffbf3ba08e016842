import re
import subprocess
import sys

import pytest
import yaml

from gdbproof.pipelines.gitlab import TOOLS
from gdbproof.support.files import DATA

FLEET = ("--runner", "gfx90a", "--host-runner", "lab")


@pytest.fixture
def fragment(gdbproof):
    return lambda *arguments: yaml.safe_load(gdbproof("ci", "salsa", *arguments).stdout)


def test_by_default_one_job_verifies_the_built_packages_on_any_runner(fragment):
    ((name, job),) = fragment().items()
    assert name == "gdbproof gfx906-simulated"
    assert not job.keys() & {"tags", "services", "allow_failure"}
    assert (job["stage"], job["needs"]) == ("test", [{"job": "build", "artifacts": True}])
    assert job["script"][-1].startswith(
        'gdbproof verify "$WORKING_DIR"/*.changes --simulate gfx906 --testbed host'
    )


def test_gpu_runners_are_extra_jobs_and_nothing_is_global(fragment):
    jobs = fragment(*FLEET)
    assert list(jobs) == ["gdbproof gfx90a", "gdbproof lab", "gdbproof gfx906-simulated"]
    for label, on_host in (("gfx90a", False), ("lab", True)):
        job = jobs[f"gdbproof {label}"]
        assert job["tags"] == [label]
        assert "--require-gpu" in job["script"][-1]
        assert ("--testbed host" in job["script"][-1]) == on_host


def test_a_job_says_so_if_it_does_not_know_where_gdbproof_is(fragment):
    (job,) = fragment().values()
    install = next(line for line in job["script"] if line.startswith("pip"))
    result = subprocess.run(["/bin/sh", "-c", install], env={}, capture_output=True, text=True)
    assert "GDBPROOF_SOURCE: set it to" in result.stderr


@pytest.mark.parametrize(
    ("source", "checks_out"), [("debian/gdbproof", True), ("https://example.org/g", False)]
)
def test_the_repository_is_checked_out_only_to_install_from_it(fragment, source, checks_out):
    (job,) = fragment("--install", source).values()
    assert ("variables" not in job) == checks_out


def test_a_job_installs_the_tools_of_the_testbeds_image():
    assert set(TOOLS) - {"g++", "make"} == set(
        re.findall(r'"([\w+.-]+)"[],]', (DATA / "dockerfiles/tools.j2").read_text())
    )


@pytest.mark.parametrize("arguments", [["gdb-16"], ["--suite", "sid"], ["--no-simulate"], ["--runner=a"] * 2])
def test_bad_input(gdbproof, arguments):
    result = gdbproof("ci", "salsa", *arguments)
    assert (result.returncode, result.stdout) == (2, "")


@pytest.mark.slow
def test_the_fragment_fits_gitlabs_schema(gdbproof, tmp_path):
    gdbproof("ci", "salsa", *FLEET, "--out", "jobs.yml")
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.gitlab-ci"]
    subprocess.run([*check, tmp_path / "jobs.yml"], check=True)
