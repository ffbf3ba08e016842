"""What each release offered and stored still works. Never edit the saved files, in a folder for each."""

import json
import runpy
import subprocess
import sys
import tarfile
from pathlib import Path

import msgspec
import pytest

from gdbproof.build.artifact import Artifact
from gdbproof.checking.scenario import load_scenario
from gdbproof.recipe import load_recipe
from gdbproof.report.files import read_report
from gdbproof.support import localtools
from gdbproof.testbed.targets import ArtifactTarget
from gdbproof.transcript.compare import compare
from gdbproof.workspace import Workspace

HERE = Path(__file__).parent
RETIRED_CHECKS = {"rehearsal/sample"}
current = runpy.run_path(str(HERE / "interface.py"))


def saved(pattern):
    """Run a test on each file of any release that matches, as `path`."""
    paths = sorted(HERE.glob(f"*/{pattern}"))
    assert paths, pattern
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(HERE)))


def load(path):
    return json.loads(path.read_text())


def without_new_keys(new, old):
    if isinstance(old, dict):
        return {key: without_new_keys(new[key], value) for key, value in old.items()}
    return [without_new_keys(*pair) for pair in zip(new, old, strict=True)] if isinstance(old, list) else new


@saved("interface.json")
def test_commands_and_options(path):
    now = current["commands"]()
    for command, options in load(path)["commands"].items():
        for name, old in options.items():
            new = now[command][name]
            assert set(old["choices"]) <= set(new["choices"]), (command, name)
            assert old["variable"] in (None, new["variable"]), (command, name)
            assert all(old[key] == new[key] for key in ("flag", "repeats", "required")), (command, name)


@pytest.mark.slow
@pytest.mark.parametrize("command", current["JSON_COMMANDS"])
def test_exit_codes_and_json_keys(command):
    new = current["json_output"](command)
    for old in (load(path)["json"][command] for path in HERE.glob("*/interface.json")):
        assert new["exit_code"] == old["exit_code"]
        assert set(old["keys"]) - set(new["keys"]) == set()


def test_nox_sessions():
    released = {"tests", "unit", "simulator", "e2e", "lint", "bench", "mutants"}
    released |= {f"build-gdb-{major}" for major in (15, 16, 17, 18)}
    argv = [sys.executable, "-m", "nox", "--list", "--json", "--sessions", *released]
    listing = subprocess.check_output(argv, cwd=HERE.parents[1])
    assert released == {session["name"] for session in json.loads(listing)}


@saved("*/report.json")
def test_a_report_opens_whole(path):
    read = json.loads(msgspec.json.encode(read_report(path.parent)))
    assert without_new_keys(read, load(path)) == load(path)


@saved("provenance.json")
def test_an_artifact_opens_whole(path, tmp_path):
    with tarfile.open(tmp_path / "gdb.tar.gz", "w:gz") as tar:
        tar.add(path, "gdb/provenance.json")
    target = ArtifactTarget.of(Workspace(tmp_path / "out"), Artifact.read(tmp_path / "gdb.tar.gz"))
    assert (target.name, target.platform.suite) == ("gdb-16", "trixie")
    assert without_new_keys(json.loads(msgspec.json.encode(target.provenance)), load(path)) == load(path)


@saved("**/gdb-*.toml")
def test_a_recipe_opens_whole(path):
    recipe, stored = load_recipe(str(path)), msgspec.toml.decode(path.read_bytes())
    assert (recipe.name, recipe.version) == (path.stem, stored["version"])
    assert (len(recipe.origins), len(recipe.patches)) == (
        len(stored["origins"]),
        len(stored.get("patches", ())),
    )


@saved("doctor")
def test_a_copy_from_doctor_gives_the_same_diagnosis(path, gdbproof):
    old, result = load(path.with_suffix(".json")), gdbproof("doctor", "--root", path, "--json")
    new = json.loads(result.stdout)
    assert without_new_keys(new["gpus"], old["gpus"]) == old["gpus"]
    assert {each["cause"] for each in old["findings"]} <= {each["cause"] for each in new["findings"]}
    assert result.returncode == 1


def goldens(*names):
    return sorted(path.parent for path in HERE.glob("**/transcript.txt") if path.parent.name in names)


@pytest.mark.parametrize(
    "folder", goldens("sample", "opencl", "doubling"), ids=lambda folder: str(folder.relative_to(HERE))
)
def test_a_golden_that_needs_a_gpu_or_pocl_matches_a_real_session(folder):
    """The sessions are raw ones of GDB 16.3 and 18.1. tests/e2e runs these scenarios afresh."""
    golden, session = (
        load_scenario(folder).expected,
        (HERE / f"ecdc496/sessions/{folder.name}.txt").read_text(),
    )
    assert compare(golden, session).matches
    assert not compare(golden, session.replace("$1 = ", "$1 = 1")).matches


@pytest.mark.slow
@saved("run")
def test_the_other_goldens_match_this_machines_gdb(path, gdbproof):
    localtools.require({"gdb": "gdb", "gdbserver": "gdbserver", "g++": "g++"}, "to test scenarios")
    names = ("breakpoints", "gdbserver", "python", "python-pretty-printers")
    folders = [folder for folder in goldens(*names) if folder.is_relative_to(path.parent)]
    options = [f"--scenario={folder}" for folder in folders]
    report = json.loads(gdbproof("verify", "/usr/bin/gdb", *options, "-k", "host/", "--json").stdout)
    assert [check["status"] for check in report["checks"]] == ["passed"] * len(folders), report["checks"]


@pytest.mark.slow
def test_check_ids(gdbproof, tmp_path):
    """This GDB only names its architectures, so every check is listed and fails or is skipped at once."""
    gdb = tmp_path / "gdb"
    old = {check["id"] for path in HERE.glob("*/run/report.json") for check in load(path)["checks"]}
    gdb.write_text('#!/bin/sh\necho "GNU gdb (GDB) 16.3"\necho "Valid arguments are amdgcn:gfx906"\n')
    gdb.chmod(0o755)
    report = json.loads(gdbproof("verify", gdb, "--no-simulate", "--timeout=5", "--json").stdout)
    assert old - {check["id"] for check in report["checks"]} == RETIRED_CHECKS
