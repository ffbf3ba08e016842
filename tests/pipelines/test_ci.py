import json
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from gdbproof.recipe import RECIPES, recipe_names

SYSTEMS = {"gitlab": "vendor.gitlab-ci", "github": "vendor.github-workflows"}
FLEET = ("--runner", "gfx90a", "--host-runner", "lab.1")


@pytest.fixture
def jobs(gdbproof):
    def load(system, *arguments):
        result = gdbproof("ci", system, *arguments)
        assert result.returncode == 0, result.stderr
        document = yaml.safe_load(result.stdout)
        return document.get("jobs") or {name: job for name, job in document.items() if "script" in job}

    return load


def commands(job):
    script = job.get("script") or next(step["run"] for step in job["steps"] if "run" in step).splitlines()
    return [shlex.split(line) for line in script]


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_pipeline_fits_its_systems_schema(gdbproof, tmp_path, system):
    gdbproof("ci", system, "--out", "new/plain.yml")
    gdbproof("ci", system, *FLEET, "--build-runner", "123", "--out", "new/fleet.yml")
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", SYSTEMS[system]]
    subprocess.run([*check, "plain.yml", "fleet.yml"], cwd=tmp_path / "new", check=True)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflow_passes_actionlint(gdbproof):
    for arguments in ((), (*FLEET, "--build-runner", "big", "--install", "tools/a b")):
        workflow = gdbproof("ci", "github", *arguments).stdout
        subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_recipe_is_built_once_and_must_pass_on_every_gpu(jobs, system):
    pipeline = jobs(system, *FLEET)
    last = {name: commands(job)[-1] for name, job in pipeline.items()}
    assert [argv[2] for argv in last.values() if argv[1] == "build"] == recipe_names()
    verifications = {name: argv for name, argv in last.items() if argv[1] == "verify"}
    assert len(verifications) == 2 * len(recipe_names())
    for name, argv in verifications.items():
        assert "--require-gpu" in argv
        assert ("host" in argv) == ("lab.1" in str(pipeline[name].get("tags") or pipeline[name]["runs-on"]))
        assert argv[-1] in last["report"]
        assert name in (pipeline["report"].get("dependencies") or pipeline["report"]["needs"])
    assert pipeline["report"].get("when") == "always" or "!cancelled()" in pipeline["report"]["if"]


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_merge_fails_when_no_job_delivered(jobs, gdbproof, system):
    result = gdbproof(*commands(jobs(system, "gdb-16", *FLEET)["report"])[-1][1:])
    assert result.returncode == 1
    assert "missing: gdb-16@lab.1" in result.stdout


@pytest.mark.parametrize(
    ("source", "requirement"),
    [
        ("gdbproof", "./gdbproof"),
        ("it's $HOME: é #1", "./it's $HOME: é #1"),
        ("https://example.org/gdbproof.git@v1", "git+https://example.org/gdbproof.git@v1"),
        ("https://example.org/gdbproof-1-py3-none-any.whl",) * 2,
    ],
)
def test_gdbproof_is_installed_from_where_the_user_said(jobs, source, requirement):
    for system in SYSTEMS:
        assert ["pip", "install", "--quiet", requirement] in commands(
            jobs(system, "--install", source)["report"]
        )


def test_a_recipe_of_the_users_own(gdbproof, tmp_path):
    shutil.copy(RECIPES / "gdb-16.toml", tmp_path / "my $gdb.toml")
    document = json.loads(gdbproof("ci", "gitlab", "my $gdb.toml", "--json").stdout)
    assert document["shards"] == ["results/my-gdb@amd-gpu"]
    assert "gdbproof build 'my $gdb.toml'" in document["pipeline"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gdb16"], 'did you mean "gdb-16"'),
        (["--runner", "a/b"], "cannot be a runner's label"),
        (["--build-runner", ""], "cannot be a runner's label"),
        (["--runner", "a", "--host-runner", "a"], "two jobs would be called"),
        (["--install", "${{ secrets.X }}"], "cannot go into a pipeline"),
        (["--install", "git@example.org:gdbproof"], "ssh://git@HOST/PATH"),
    ],
)
def test_bad_input(gdbproof, arguments, message):
    result = gdbproof("ci", "github", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
