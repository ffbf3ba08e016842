"""The pipelines' own scripts, run in order as their runners would: each in a fresh folder."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from gdbproof.cache import Cache

pytestmark = pytest.mark.e2e

PROJECT = Path(__file__).parents[2]
RUNNERS = ("with-engine", "bare")


def gitlab_jobs(document):
    """Each job's name, its script, the folder that it caches, and the folders that it hands on."""
    for name, job in document.items():
        if "script" in job:
            yield name, "\n".join(job["script"]), job.get("cache", {}).get("paths"), job["artifacts"]["paths"]


def github_jobs(document):
    for name, job in document["jobs"].items():
        steps = {step.get("uses", "run").partition("@")[0]: step for step in job["steps"]}
        cached = [steps["actions/cache"]["with"]["path"]] if "actions/cache" in steps else None
        yield name, steps["run"]["run"], cached, steps["actions/upload-artifact"]["with"]["path"].split()


@pytest.mark.skipif(Path("/dev/kfd").exists(), reason="this machine has a GPU")
@pytest.mark.parametrize(("system", "jobs"), [("gitlab", gitlab_jobs), ("github", github_jobs)])
def test_a_fleet_without_gpus_passes_only_on_the_simulator(gdbproof, tmp_path, system, jobs):
    assert gdbproof("build", "gdb-16", "--no-verify").returncode == 0
    fleet = ("--runner", RUNNERS[0], "--host-runner", RUNNERS[1])
    pipeline = yaml.safe_load(gdbproof("ci", system, "gdb-16", *fleet, "--install", PROJECT).stdout)
    handed_on = tmp_path / "handed-on"
    handed_on.mkdir()
    results = {}
    for name, script, cached, outputs in jobs(pipeline):
        checkout = tmp_path / "é jobs" / name
        shutil.copytree(handed_on, checkout)
        if cached:
            for kind in ("source", "source-facts", "artifact"):
                shutil.copytree(
                    Cache.default().root / "entries" / kind, checkout / cached[0] / "entries" / kind
                )
        engine = (
            "embedded" if name.endswith((RUNNERS[0], "simulated")) else f"unix://{tmp_path}/no-engine.sock"
        )
        results[name] = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=checkout,
            env={**os.environ, "GDBPROOF_ENGINE": engine},
            stdout=subprocess.PIPE,
            text=True,
        )
        for output in outputs:
            shutil.copytree(checkout / output, handed_on / output, dirs_exist_ok=True)

    assert [result.returncode for result in results.values()] == [0, 4, 4, 0, 1]
    cells = json.loads((handed_on / "matrix/matrix.json").read_text())["cells"]
    assert cells.pop(1)["verdict"] == "passed"  # The simulator's.
    assert {cell["gpu"]: cell["verdict"] for cell in cells} == dict.fromkeys(RUNNERS, "error")
    assert all("no AMD GPU driver" in cell["reason"] for cell in cells)
    assert "no AMD GPU driver" in results["report"].stdout
