"""Finding the runs that `report` merges, and the cell of the matrix that each belongs in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gdbproof.errors import BadInput
from gdbproof.report.files import MATRIX_JSON, REPORT_JSON, read_report
from gdbproof.report.summary import Summary
from gdbproof.results import Report

NO_GPU = "no GPU"
UNKNOWN_GPU = "unknown GPU"
MOST_DEPTH = 4

_ARCHITECTURE = re.compile(r"gfx[0-9]{1,2}[0-9a-f]{2}(?![0-9a-z])")
_NOT_HARDWARE = re.compile("simulat|emulat")


class Place(NamedTuple):
    """A cell of the matrix."""

    gdb: str
    gpu: str
    """An architecture, or a runner's label."""

    @classmethod
    def named(cls, name: str) -> "Place | None":
        """The place that GDB@GPU names."""
        gdb, _, gpu = name.rpartition("@")
        return cls(gdb, gpu) if gdb and gpu else None

    @classmethod
    def of(cls, report: Report) -> "Place":
        if report.gpu == "none":
            return cls(report.name, NO_GPU)
        architectures = "+".join(sorted(set(report.gpu_architectures))) or UNKNOWN_GPU
        return cls(report.name, architectures + (" (emulated)" if report.gpu == "emulated" else ""))

    @property
    def describes_gpu(self) -> bool:
        """False for a label such as "lab-1", which cannot be checked against a report."""
        return bool(_ARCHITECTURE.search(self.gpu.lower()) or _NOT_HARDWARE.search(self.gpu.lower()))

    def fits(self, report: Report) -> bool:
        """An architecture means real hardware, unless the name also says "simulated" or "emulated"."""
        if self.gdb != report.name or not self.describes_gpu:
            return self.gdb == report.name
        kind = "emulated" if _NOT_HARDWARE.search(self.gpu.lower()) else "hardware"
        architectures = set(_ARCHITECTURE.findall(self.gpu.lower()))
        return report.gpu == kind and architectures <= set(report.gpu_architectures)

    def __str__(self) -> str:
        return f"{self.gdb}@{self.gpu}"


@dataclass(frozen=True)
class Shard:
    """One run of the matrix."""

    place: Place
    folder: Path | None = None
    report: Report | None = None
    problem: str = ""
    """Why there is no report."""
    missing_suite: str | None = None

    @property
    def suite(self) -> str | None:
        """With its CPU, unless that is amd64: one CPU's runs say nothing of another's."""
        if not self.report:
            return self.missing_suite
        about = self.report.provenance
        return about.suite if about.cpu in (None, "amd64") else f"{about.suite}/{about.cpu}"

    def fills(self, place: Place) -> bool:
        return self.place == place or bool(self.report and place.describes_gpu and place.fits(self.report))


def read_shards(paths: Iterable[Path], out: Path) -> list[Shard]:
    """Each path is a run's folder, its report.json, or a folder of runs. `out` is the matrix's own."""
    runs = {run.resolve(): run for path in paths for run in _runs_named_by(path)}
    runs.pop(out.resolve(), None)
    return [_read_shard(run) for run in runs.values() if not _is_matrix(run)]


def read_baseline(paths: Iterable[Path], out: Path) -> list[Shard]:
    """A baseline that cannot be read would hide every regression, so it is refused."""
    baseline = []
    for path in paths:
        shards = read_shards([path], out)
        problems = [shard.problem for shard in shards if not shard.report]
        if problems or not shards:
            problem = problems[0] if problems else f"{path} holds a matrix, not runs"
            raise BadInput(f"bad baseline: {problem}", hint="name the folders of earlier runs")
        baseline += shards
    return baseline


def _is_matrix(folder: Path) -> bool:
    return (folder / MATRIX_JSON).exists() and not (folder / REPORT_JSON).exists()


def _runs_named_by(path: Path) -> list[Path]:
    if path.is_dir():
        return _runs_under(path, MOST_DEPTH) or [path]
    return [path.parent if path.name == REPORT_JSON else path]


def _runs_under(folder: Path, depth: int) -> list[Path]:
    """The folders that have a report, and those that should have one: GDB@GPU, or beside other runs."""
    is_run = (folder / REPORT_JSON).exists()
    children = sorted(each for each in folder.glob("[!.]*") if each.is_dir()) if depth else []
    holds_runs = not is_run and any((child / REPORT_JSON).exists() for child in children)
    runs = [folder] if is_run else []
    for child in children:
        runs += _runs_under(child, depth - 1) or ([child] if holds_runs or Place.named(child.name) else [])
    return runs


def _read_shard(path: Path) -> Shard:
    name = path.resolve().name if path.name in ("", "..") else path.name
    named = Place.named(name)
    try:
        report = read_report(path)
    except BadInput as error:
        return Shard(named or Place(name, UNKNOWN_GPU), path, problem=error.message)
    summary = Summary(report)
    # A run that failed before it reached the GPU stays in its cell, to say why.
    stopped_early = summary.tone == "bad" and report.gpu == "none"
    if (
        named
        and not named.fits(report)
        and not (stopped_early and (named.gdb == report.name or not report.checks))
    ):
        return Shard(named, path, problem=f"the report in {path} is of {report.name} {summary.gpu_use}")
    return Shard(named or Place.of(report), path, report)
