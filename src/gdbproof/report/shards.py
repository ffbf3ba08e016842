"""A shard is the folder of one run. Its place in the matrix is a GDB and a GPU."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gdbproof.errors import BadInput
from gdbproof.report.files import MATRIX_JSON, REPORT_JSON, read_report
from gdbproof.results import Report

NO_GPU = "no GPU"
UNKNOWN_GPU = "unknown GPU"


class Place(NamedTuple):
    gdb: str
    gpu: str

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

    def __str__(self) -> str:
        return f"{self.gdb}@{self.gpu}"


@dataclass(frozen=True)
class Shard:
    place: Place
    folder: Path | None = None
    report: Report | None = None
    problem: str = ""
    """Why there is no report."""


def read_shards(paths: Iterable[Path], out: Path) -> list[Shard]:
    """Each path is a run's folder, its report.json, or a folder of runs. `out` is the matrix's own."""
    runs = {run.resolve(): run for path in paths for run in _runs_in(path)}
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


def _runs_in(path: Path) -> list[Path]:
    if path.is_file() or (path / REPORT_JSON).exists() or not any(path.glob(f"*/{REPORT_JSON}")):
        return [path.parent if path.name == REPORT_JSON else path]
    return sorted(child for child in path.iterdir() if child.is_dir() and not child.name.startswith("."))


def _read_shard(path: Path) -> Shard:
    name = path.absolute().name
    named = Place.named(name)
    try:
        report = read_report(path)
    except BadInput as error:
        return Shard(named or Place(name, UNKNOWN_GPU), path, problem=error.message)
    return Shard(named or Place.of(report), path, report)
