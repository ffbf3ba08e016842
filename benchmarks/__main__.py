"""`./nox -s bench`: measure the figures of docs/performance.md, and write out/bench.json."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from benchmarks import explain_log, simulator
from benchmarks.builds import GDBPROOF, Bench
from gdbproof.support.files import DATA

RESULT = Path("out/bench.json")
SCRATCH = Path("out/bench").resolve()
TARGETS = {
    "new_runner": 0.12,
    "first_run": 0.4,
    "one_file": 0.02,
    "unchanged": 0.001,
    "patch_to_verdict": 0.05,
    "verify": 0.04,
    "tree_cold": 0.7,
    "tree_patch": 0.18,
    "release": 1.0,
}
"""As shares of the baseline."""
IMAGES_MIB_TARGET = 2048
SLOWDOWN_TARGETS = {"simulated_kernel": 3, "simulated_kernel_O0": 20}
"""As multiples of native_kernel."""


def time_simulator(bench: Bench) -> None:
    figures: dict[str, Any] = simulator.measure(bench.scratch)
    bench.meter.seconds |= figures.pop("seconds")
    bench.details["simulator"] = figures


def time_start_up(bench: Bench) -> None:
    def median(*command: str) -> float:
        times = []
        for _ in range(9):
            started = time.monotonic()
            subprocess.run(command, check=True, capture_output=True)
            times.append(time.monotonic() - started)
        return round(statistics.median(times), 3)

    golden = str(DATA / "checks/scenarios/sample/transcript.txt")
    bench.details["start_up_seconds"] = {
        "import_pytest": median(sys.executable, "-c", "import pytest"),
        "help": median(*GDBPROOF, "--help"),
        "compare": median(*GDBPROOF, "compare", golden, golden),
    }


def time_explain(bench: Bench) -> None:
    bench.details["explain"] = explain_log.measure(bench.scratch)


# In the order that they run. The figures of a group are measured together.
GROUPS: dict[tuple[str, ...], Callable[[Bench], None]] = {
    ("first_run", "images"): Bench.first_run,
    ("baseline",): Bench.baseline,
    ("cold", "unchanged", "verify", "one_file", "patch_to_verdict"): Bench.quick_builds,
    ("release",): Bench.release,
    ("tree_cold", "tree_patch"): Bench.packaging_tree,
    ("new_runner",): Bench.new_runner,
    (*SLOWDOWN_TARGETS, "native_kernel"): time_simulator,
    ("start_up",): time_start_up,
    ("explain",): time_explain,
}


def summary(bench: Bench, earlier_baseline: float | None) -> dict[str, object]:
    """A figure is `missed` only if it was measured and could be compared; the rest are `not_judged`."""
    seconds = bench.meter.seconds
    baseline = seconds.get("baseline", earlier_baseline)
    shares = {name: seconds[name] / baseline for name in (*TARGETS, "cold") if baseline and name in seconds}
    met = {name: shares[name] <= target for name, target in TARGETS.items() if name in shares}
    if "images_mib" in bench.details:
        met["images"] = bench.details["images_mib"] <= IMAGES_MIB_TARGET
    for name, times in SLOWDOWN_TARGETS.items():
        if name in seconds:
            met[name] = seconds[name] <= times * seconds["native_kernel"]
    return {
        "schema": 1,
        "seconds": seconds,
        "share": {name: round(share, 4) for name, share in shares.items()},
        "target": TARGETS,
        "missed": [name for name in met if not met[name]],
        "not_judged": [name for name in (*TARGETS, "images", *SLOWDOWN_TARGETS) if name not in met],
        "peak_mib": bench.meter.peak_mib,
        "first_time_seconds": bench.first_time.seconds,
        **bench.details,
    }


@click.command()
@click.argument("figures", nargs=-1, type=click.Choice([name for group in GROUPS for name in group]))
@click.option(
    "--baseline",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="This machine's baseline from an earlier run, for the shares.",
)
def main(figures: tuple[str, ...], baseline: float | None) -> None:
    """Measure the figures named, or all of them."""
    os.environ["GDBPROOF_CACHE"] = str(SCRATCH / "cache")
    RESULT.unlink(missing_ok=True)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    bench = Bench(SCRATCH)
    bench.empty_cache()
    try:
        for names, measure in GROUPS.items():
            if not figures or set(names) & set(figures):
                measure(bench)
                # After each group, so that a late failure loses nothing.
                RESULT.write_text(json.dumps(summary(bench, baseline), indent=2) + "\n")
    finally:
        bench.empty_cache()
    click.echo(RESULT.read_text())


if __name__ == "__main__":
    main()
