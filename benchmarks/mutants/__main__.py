"""Draw faults, build a GDB with each, run the checks on it, and write out/mutants.json.

The file is written after each fault. A run with the same seed, recipe and GPU goes on from there.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.mutants.faults import FILES, Fault, faults_in
from gdbproof.build.patches import Patch
from gdbproof.build.plan import BuildOptions, make_plan
from gdbproof.errors import ExitCode
from gdbproof.recipe import load_recipe
from gdbproof.support.files import write_atomically
from gdbproof.workspace import Workspace

EXCLUDED = Path(__file__).with_name("excluded.toml")
Trial = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutants", description=__doc__)
    parser.add_argument("--count", type=int, default=60, help="how many faults that compile (default: 60)")
    parser.add_argument("--seed", help="for the draw (default: the commit)")
    parser.add_argument("--recipe", default="gdb-18")
    parser.add_argument("--simulate", default="gfx90a", metavar="ARCH")
    parser.add_argument("--timeout", default="40", metavar="SECONDS", help="what a hang costs (default: 40)")
    parser.add_argument("--out", type=Path, default=Path("out"))
    parser.add_argument("--list", action="store_true", help="only print the first faults of the draw")
    return parser.parse_args()


def read_sources(recipe: str, scratch: Path) -> dict[str, str]:
    with Workspace(scratch, engine=os.environ.get("GDBPROOF_ENGINE")) as workspace:
        plan = make_plan(workspace, load_recipe(recipe), BuildOptions())
    return patched_sources(plan.source.tarball, plan.patches)


def patched_sources(tarball: Path, patches: Sequence[Patch]) -> dict[str, str]:
    """With the recipe's patches in, since a fault that displaced one of those would seem to be caught."""
    wanted = set(FILES).union(*(patch.files for patch in patches))
    with tempfile.TemporaryDirectory() as folder, tarfile.open(tarball, "r|*") as tar:
        for member in tar:
            if (name := member.name.partition("/")[2]) in wanted and (file := tar.extractfile(member)):
                write_atomically(Path(folder, name), file.read().decode())
        for patch in patches:
            subprocess.run(["patch", "--strip=1", "--quiet"], input=patch.content, cwd=folder, check=True)
        return {name: Path(folder, name).read_text(encoding="utf-8") for name in FILES}


def draw(sources: dict[str, str], seed: str) -> list[Fault]:
    faults = [fault for name in FILES for fault in faults_in(name, sources[name])]
    random.Random(seed).shuffle(faults)
    return faults


def gdbproof(out: Path, *arguments: object) -> dict[str, Any]:
    command = [sys.executable, "-m", "gdbproof", *map(str, arguments), "--json", f"--out={out}"]
    report: dict[str, Any] = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return report


def try_gdb(arguments: argparse.Namespace, scratch: Path, *build_options: object) -> Trial:
    """Build a GDB and verify it. The checks that need no GPU run first."""
    built = gdbproof(scratch / "build", "build", arguments.recipe, "--no-verify", *build_options)
    if built["exit_code"] == ExitCode.BUILD_FAILED:
        return {"compiles": False}
    if built["exit_code"]:
        raise SystemExit(f"cannot build: {built['error']['message']}")
    artifact = scratch / "build" / built["artifacts"][0]
    options = ("--fail-fast", f"--timeout={arguments.timeout}", f"--simulate={arguments.simulate}")
    report = gdbproof(scratch / "verify", "verify", artifact, *options)
    if report["exit_code"] not in (ExitCode.PASSED, ExitCode.FAILED) and not report["checks"]:
        raise SystemExit(f"cannot verify: {report['error']['message']}")
    notable = [check for check in report["checks"] if check["status"] in ("failed", "error")]
    failed_levels = {check["level"] for check in notable if check["status"] == "failed"}
    return {
        "compiles": True,
        "exit_code": report["exit_code"],
        "caught_without_simulator": bool(failed_levels - {"gpu"}),
        "noticed": next((f"{check['id']}: {check['reason']}" for check in notable), None),
    }


def reason_to_exclude(fault: Fault) -> str | None:
    groups = tomllib.loads(EXCLUDED.read_text())["harmless"]
    return next((group["reason"] for group in groups if fault.change in group["faults"]), None)


def score(faults: list[Fault], trials: dict[str, Trial]) -> dict[str, Any]:
    """Only exit 1 catches a fault. An error, such as a fault of the simulator, does not."""
    made = [fault for fault in faults if trials.get(str(fault), {}).get("compiles")]
    missed = {
        str(each): reason_to_exclude(each)
        for each in made
        if trials[str(each)]["exit_code"] != ExitCode.FAILED
    }
    excluded = [{"fault": fault, "reason": reason} for fault, reason in missed.items() if reason]
    caught = len(made) - len(missed)
    return {
        "made": len(made),
        "caught": caught,
        "survivors": [fault for fault, reason in missed.items() if not reason],
        "excluded": excluded,
        "rate": round(caught / max(1, len(made) - len(excluded)), 3),
        "rate_before_exclusions": round(caught / max(1, len(made)), 3),
        "caught_without_simulator": sum(trials[str(fault)]["caught_without_simulator"] for fault in made),
    }


def main() -> None:
    arguments = parse_arguments()
    result, scratch = arguments.out / "mutants.json", (arguments.out / "mutants").resolve()
    seed = arguments.seed or subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    sources = read_sources(arguments.recipe, scratch)
    faults = draw(sources, seed)
    if arguments.list:
        print(*faults[: arguments.count], sep="\n")
        return

    setup = {"seed": seed, "recipe": arguments.recipe, "simulate": arguments.simulate}
    earlier = json.loads(result.read_text()) if result.exists() else {}
    trials: dict[str, Trial] = earlier["trials"] if setup.items() <= earlier.items() else {}
    if not trials and (healthy := try_gdb(arguments, scratch)).get("exit_code") != ExitCode.PASSED:
        raise SystemExit(f"the GDB with no fault must pass, and does not: {healthy}")
    for fault in faults:
        if score(faults, trials)["made"] >= arguments.count:
            break
        if str(fault) not in trials:
            write_atomically(scratch / "fault.patch", fault.patch(sources[fault.file]))
            trials[str(fault)] = try_gdb(arguments, scratch, "--patch", scratch / "fault.patch")
            print(f"{fault}\n    {trials[str(fault)]}", flush=True)
            write_atomically(result, json.dumps(setup | score(faults, trials) | {"trials": trials}, indent=2))
    summary = setup | score(faults, trials)
    write_atomically(result, json.dumps(summary | {"trials": trials}, indent=2) + "\n")
    print(json.dumps(summary, indent=2))


if __name__ == "__main__":
    main()
