"""One run on GDB 16, in a cache of its own: the same engine, source, image and job count for every figure."""

import difflib
import json
import os
import statistics
import subprocess
import sys
import tarfile
import time
from collections import Counter
from pathlib import Path

from benchmarks import explain_log
from benchmarks.meter import Meter
from gdbproof.build.plan import BuildOptions, Plan, make_plan
from gdbproof.cache import Cache
from gdbproof.containers import images
from gdbproof.containers.jobs import job_count
from gdbproof.recipe import load_recipe
from gdbproof.support.files import DATA, MIB
from gdbproof.workspace import Workspace

RECIPE = "gdb-16"
RESULT = Path("out/bench.json")
SCRATCH = Path("out/bench").resolve()
CACHE = Cache(SCRATCH / "cache")
GDBPROOF = [sys.executable, "-m", "gdbproof"]
TARGETS = {"cold": 0.3, "one_file": 0.03, "unchanged": 0.003, "verify": 0.03, "release": 1.0}

# As posted in Debian bug #1081225.
BASELINE_CONFIGURE = [
    "./configure",
    "--with-amd-dbgapi=yes",
    *(f"--disable-{part}" for part in ("ld", "gas", "gdbtk", "gprofng", "shared", "sim")),
    "--enable-targets=x86_64-linux-gnu,amdgcn-amd-amdhsa",
]


def gdbproof(*arguments: object) -> str:
    environment = {**os.environ, "GDBPROOF_CACHE": str(CACHE.root)}
    command = [*GDBPROOF, *map(str, arguments)]
    return subprocess.run(
        command, env=environment, cwd=SCRATCH, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def time_baseline(meter: Meter, workspace: Workspace, plan: Plan) -> int:
    """Returns the job count. Unpacking is left out here, but counted in gdbproof's figures."""
    with workspace.engine.container(plan.toolchain.image.tag) as container:
        jobs = job_count(container)
        container.put("/source", {"source.tar": plan.source.tarball})
        container.run(["tar", "-xf", "source.tar", "--strip-components=1"], cwd="/source")
        with meter.measure("baseline"), workspace.step("the baseline", "baseline") as log:
            for command in (BASELINE_CONFIGURE, ["make", f"-j{jobs}"]):
                if not container.run(command, cwd="/source", watch=log.write).ok:
                    raise SystemExit(f"the baseline failed: see {log.path}")
    return jobs


def write_patch(plan: Plan) -> Path:
    with tarfile.open(plan.source.tarball) as tar:
        source = tar.extractfile(next(member for member in tar if member.name.endswith("/gdb/infrun.c")))
        assert source
        before = source.read().decode().splitlines(keepends=True)
    after = [line.replace(") exited normally]", ") exited well]") for line in before]
    patch = SCRATCH / "infrun.patch"
    patch.write_text("".join(difflib.unified_diff(before, after, "a/gdb/infrun.c", "b/gdb/infrun.c")))
    return patch


def cache_sizes() -> dict[str, int]:
    sizes: Counter[str] = Counter()
    for item in json.loads(gdbproof("clean", "--dry-run", "--json"))["items"]:
        sizes[item["kind"]] += item["size"]
    return {kind: size // MIB for kind, size in sizes.items()}


def start_up_seconds() -> dict[str, float]:
    def median(*command: str) -> float:
        times = []
        for _ in range(9):
            started = time.monotonic()
            subprocess.run(command, check=True, capture_output=True)
            times.append(time.monotonic() - started)
        return round(statistics.median(times), 3)

    golden = str(DATA / "checks/scenarios/sample/transcript.txt")
    return {
        "import_pytest": median(sys.executable, "-c", "import pytest"),
        "help": median(*GDBPROOF, "--help"),
        "compare": median(*GDBPROOF, "compare", golden, golden),
    }


def measure() -> dict[str, object]:
    meter, first_time = Meter(), Meter()
    with Workspace(SCRATCH, cache=CACHE, engine=os.environ.get("GDBPROOF_ENGINE")) as workspace:
        with first_time.measure("downloads"):
            plan = make_plan(workspace, load_recipe(RECIPE), BuildOptions())
        with first_time.measure("toolchain_images"):
            images.ensure(workspace, plan.toolchain.image)
        engine = workspace.engine.description
        jobs = time_baseline(meter, workspace, plan)

    build = ("build", RECIPE, "--no-verify", "--jobs", jobs)
    for name in ("cold", "unchanged"):
        with meter.measure(name):
            gdbproof(*build)
    with first_time.measure("testbed_images_programs_and_verify"):
        gdbproof("verify", RECIPE)
    with meter.measure("verify"):
        gdbproof("verify", RECIPE)
    patch = write_patch(plan)
    with meter.measure("one_file"):
        gdbproof(*build, "--patch", patch)
    cache_mib = cache_sizes()
    # No compiler flag is shared with the quick profile, so the compiler cache is as good as empty.
    with meter.measure("release"):
        gdbproof(*build, "--profile", "release")

    shares = {name: meter.seconds[name] / meter.seconds["baseline"] for name in TARGETS}
    return {
        "schema": 1,
        "machine": {"engine": engine, "jobs": jobs, "gdb": plan.gdb_version},
        "seconds": meter.seconds,
        "share": {name: round(share, 4) for name, share in shares.items()},
        "target": TARGETS,
        "missed": [name for name, share in shares.items() if share > TARGETS[name]],
        "peak_mib": meter.peak_mib,
        "cache_mib": cache_mib,
        "first_time_seconds": first_time.seconds,
        "start_up_seconds": start_up_seconds(),
        "explain": explain_log.measure(SCRATCH),
    }


def main() -> None:
    RESULT.unlink(missing_ok=True)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    gdbproof("clean", "--all")
    try:
        RESULT.write_text(json.dumps(measure(), indent=2) + "\n")
    finally:
        gdbproof("clean", "--all")
    print(RESULT.read_text())


if __name__ == "__main__":
    main()
