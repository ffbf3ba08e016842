"""What release 0ef8465 offered and stored still works. Never edit its files, in 0ef8465/."""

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
from gdbproof.testbed.targets import ArtifactTarget
from gdbproof.transcript.compare import compare
from gdbproof.transcript.pasted import read_transcript

HERE = Path(__file__).parent
SAVED = HERE / "0ef8465"
RELEASED = json.loads((SAVED / "interface.json").read_text())
REPORT = json.loads((SAVED / "run/report.json").read_text())
RETIRED = {"rehearsal/sample"}
current = runpy.run_path(str(HERE / "interface.py"))


def test_commands_and_options():
    now = current["commands"]()
    for command, options in RELEASED["commands"].items():
        for name, old in options.items():
            new = now[command][name]
            assert set(old["choices"]) <= set(new["choices"]), (command, name)
            assert old | {"choices": None} == new | {"choices": None}, (command, name)


@pytest.mark.slow
@pytest.mark.parametrize("command", RELEASED["json"])
def test_exit_codes_and_json_keys(command):
    old, new = RELEASED["json"][command], current["json_output"](command)
    assert new["exit_code"] == old["exit_code"]
    assert set(old["keys"]) - set(new["keys"]) == set()


def test_nox_sessions():
    released = {"tests", "e2e", "lint", "bench", *(f"build-gdb-{major}" for major in (15, 16, 17, 18))}
    argv = [sys.executable, "-m", "nox", "--list", "--json", "--sessions", *released]
    listing = subprocess.check_output(argv, cwd=HERE.parents[1])
    assert released == {session["name"] for session in json.loads(listing)}


def test_a_report_opens_whole():
    def without_new_keys(new, old):
        if isinstance(old, dict):
            return {key: without_new_keys(new[key], value) for key, value in old.items()}
        return list(map(without_new_keys, new, old)) if isinstance(old, list) else new

    read = json.loads(msgspec.json.encode(read_report(SAVED / "run")))
    assert without_new_keys(read, REPORT) == REPORT


def test_an_artifact_opens_whole(tmp_path):
    with tarfile.open(tmp_path / "gdb.tar.gz", "w:gz") as tar:
        tar.add(SAVED / "provenance.json", "gdb/provenance.json")
    provenance = json.loads((SAVED / "provenance.json").read_text())
    target = ArtifactTarget.of(Artifact.read(tmp_path / "gdb.tar.gz"))
    assert (target.name, target.platform.suite) == ("gdb-16", "trixie")
    assert json.loads(msgspec.json.encode(target.provenance)) == provenance


@pytest.mark.parametrize(("name", "version", "origins"), [("gdb-15", "15.1", 2), ("gdb-16", "16.3", 3)])
def test_a_recipe_opens_whole(name, version, origins):
    recipe = load_recipe(str(SAVED / f"{name}.toml"))
    assert (recipe.name, recipe.version, len(recipe.origins), recipe.patches) == (name, version, origins, ())


@pytest.mark.parametrize("name", ["sample", "breakpoints"])
def test_a_scenario_opens_and_its_golden_is_usable(name):
    golden = read_transcript(load_scenario(SAVED / name).golden)
    assert compare(golden, golden).matches


@pytest.mark.slow
def test_check_ids(gdbproof, tmp_path):
    """This GDB only names its architectures, so every check is listed and fails or is skipped at once."""
    gdb = tmp_path / "gdb"
    gdb.write_text('#!/bin/sh\necho "GNU gdb (GDB) 16.3"\necho "Valid arguments are amdgcn:gfx906"\n')
    gdb.chmod(0o755)
    report = json.loads(gdbproof("verify", gdb, "--no-simulate", "--timeout=5", "--json").stdout)
    assert {check["id"] for check in REPORT["checks"]} - {
        check["id"] for check in report["checks"]
    } == RETIRED
