"""Several runs judged together: GDB against GPU, and what regressed since a baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from gdbproof.errors import ExitCode
from gdbproof.report.shards import NO_GPU, UNKNOWN_GPU, Place, Shard
from gdbproof.report.summary import Summary, Tone, counted


@dataclass(frozen=True)
class Cell:
    shard: Shard

    @cached_property
    def summary(self) -> Summary | None:
        return Summary(self.shard.report) if self.shard.report else None

    @property
    def verdict(self) -> str:
        return self.summary.verdict if self.summary else "missing"

    @property
    def label(self) -> str:
        """The verdict, which in a GPU's column must not pass for more than it is."""
        report = self.shard.report
        if self.verdict != "passed" or not report or report.gpu == "hardware":
            return self.verdict
        return "passed, emulated" if report.gpu == "emulated" else "passed, no GPU"

    @property
    def tone(self) -> Tone:
        return "good" if self.verdict == "passed" else "bad"

    @property
    def reason(self) -> str:
        return self.summary.headline if self.summary else self.shard.problem


@dataclass(frozen=True)
class Regression:
    """Checks that passed in the baseline and do not now."""

    place: Place
    checks: list[str]
    status: str
    """A check's status, "absent", or "emulated" for a pass that was on hardware before."""
    reason: str


@dataclass(frozen=True)
class Matrix:
    cells: list[Cell]
    regressions: list[Regression]
    has_baseline: bool

    @property
    def gdbs(self) -> list[str]:
        return sorted({cell.shard.place.gdb for cell in self.cells})

    @property
    def gpus(self) -> list[str]:
        return sorted({cell.shard.place.gpu for cell in self.cells})

    def at(self, gdb: str, gpu: str) -> list[Cell]:
        return self._by_place.get(Place(gdb, gpu), [])

    @cached_property
    def _by_place(self) -> dict[Place, list[Cell]]:
        by_place: dict[Place, list[Cell]] = {}
        for cell in self.cells:
            by_place.setdefault(cell.shard.place, []).append(cell)
        return by_place

    @property
    def failures(self) -> list[Cell]:
        """A failed check says more than an error does, and either says more than a missing report."""
        rank = {"failed": 0, "missing": 2}
        failures = (cell for cell in self.cells if cell.verdict != "passed")
        return sorted(failures, key=lambda cell: rank.get(cell.verdict, 1))

    @property
    def exit_code(self) -> ExitCode:
        if self.regressions:
            return ExitCode.FAILED
        if all(cell.verdict in ("nothing checked", "built, not verified") for cell in self.cells):
            return ExitCode.NOTHING_CHECKED
        return ExitCode.FAILED if self.failures else ExitCode.PASSED

    @property
    def verdict(self) -> str:
        return "passed" if self.exit_code == ExitCode.PASSED else "failed"

    @property
    def tone(self) -> Tone:
        return "good" if self.exit_code == ExitCode.PASSED else "bad"

    @property
    def headline(self) -> str:
        runs = counted(len(self.cells), "run")
        if self.failures:
            first = self.failures[0]
            return f"{len(self.failures)} of {runs} did not pass; {first.shard.place}: {first.reason}"
        if self.regressions:
            lost = counted(sum(len(regression.checks) for regression in self.regressions), "check")
            return f"{lost} regressed since the baseline"
        on_hardware = sum(cell.label == "passed" for cell in self.cells)
        return f"{runs} passed, {on_hardware or 'none'} on a real GPU"


def merge(shards: Sequence[Shard], expected: Sequence[Place], baseline: Sequence[Shard]) -> Matrix:
    """With no places named as expected, every GDB is expected on every GPU that any of them ran on."""
    present = {shard.place for shard in shards}
    gpus = {place.gpu for place in present} - {NO_GPU, UNKNOWN_GPU}
    gdbs = {place.gdb for place in present if place.gpu != UNKNOWN_GPU}
    wanted = {Place(*pair): "other GDBs ran on this GPU" for pair in product(gdbs, gpus) if not expected}
    wanted |= {shard.place: "the baseline has it" for shard in baseline}
    wanted |= dict.fromkeys(expected, "it is expected")
    missing = [
        Shard(place, problem=f"no report, though {why}")
        for place, why in wanted.items()
        if place not in present
    ]
    cells = [Cell(shard) for shard in sorted([*shards, *missing], key=lambda shard: shard.place)]
    regressions = [regression for shard in shards for regression in _regressions(shard, baseline)]
    return Matrix(cells, regressions, has_baseline=bool(baseline))


def _regressions(shard: Shard, baseline: Sequence[Shard]) -> Iterator[Regression]:
    if not (report := shard.report):
        return
    earlier = [each.report for each in baseline if each.report and each.place == shard.place]
    passed = {check.id: before for before in earlier for check in before.checks if check.status == "passed"}
    now = {check.id: check for check in report.checks}
    lost: dict[tuple[str, str], list[str]] = {}
    for check_id, before in passed.items():
        if not (check := now.get(check_id)):
            change = ("absent", Summary(report).headline if report.error else "the check did not run")
        elif check.status != "passed":
            change = (check.status, check.reason.strip().partition("\n")[0])
        elif check.level == "gpu" and (before.gpu, report.gpu) == ("hardware", "emulated"):
            change = ("emulated", "it passed on hardware before")
        else:
            continue
        lost.setdefault(change, []).append(check_id)
    for (status, reason), checks in lost.items():
        yield Regression(shard.place, checks, status, reason)
