"""Several runs judged together: GDB against GPU, and what regressed since a baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from gdbproof.errors import ExitCode
from gdbproof.report.regressions import compare_checks
from gdbproof.report.shards import NO_GPU, UNKNOWN_GPU, Place, Shard
from gdbproof.report.summary import Summary, Tone, counted
from gdbproof.results import Outcome, verdict_of


@dataclass(frozen=True)
class Cell:
    shard: Shard

    @cached_property
    def summary(self) -> Summary | None:
        return Summary(self.shard.report) if self.shard.report else None

    @property
    def outcome(self) -> Outcome | None:
        return self.shard.report.outcome if self.shard.report else None

    @property
    def verdict(self) -> str:
        return self.summary.verdict if self.summary else "missing"

    @property
    def label(self) -> str:
        """The verdict, and the kind of GPU unless it was a real one."""
        kind = self.summary.gpu_kind if self.summary else "none"
        if kind == "none":
            return "passed, no GPU" if self.verdict == "passed" else self.verdict
        return self.verdict if kind == "hardware" else f"{self.verdict}, {kind}"

    @property
    def tone(self) -> Tone:
        return "good" if self.verdict == "passed" else "bad"

    @property
    def reason(self) -> str:
        return self.summary.headline if self.summary else self.shard.problem


@dataclass(frozen=True)
class Regression:
    """Checks of one cell that regressed in the same way."""

    shard: Shard
    checks: list[str]
    before: str
    status: str
    """A check's status, "absent", or "emulated" for a pass that was on hardware before."""
    reason: str

    @property
    def change(self) -> str:
        return f"{self.before} before, now {self.status}"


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

    @cached_property
    def suites(self) -> list[str]:
        return sorted({cell.shard.suite for cell in self.cells if cell.shard.suite})

    @cached_property
    def rows(self) -> dict[str, dict[str, list[Cell]]]:
        """The cells by the row's title, then by GPU. If the runs are of several suites, each has its rows."""
        rows: dict[str, dict[str, list[Cell]]] = {}
        for cell in self.cells:
            gdb, gpu = cell.shard.place
            rows.setdefault(gdb + self._on_suite(cell.shard.suite), {}).setdefault(gpu, []).append(cell)
        return dict(sorted(rows.items()))

    def title(self, shard: Shard) -> str:
        return f"{shard.place}{self._on_suite(shard.suite)}"

    def _on_suite(self, suite: str | None) -> str:
        return f" on {suite}" if suite and len(self.suites) > 1 else ""

    @property
    def failures(self) -> list[Cell]:
        """The most informative first: failed checks, then errors, then missing reports."""
        rank = {"failed": 0, "missing": 2}
        failures = (cell for cell in self.cells if cell.verdict != "passed")
        return sorted(failures, key=lambda cell: rank.get(cell.verdict, 1))

    @property
    def exit_code(self) -> ExitCode:
        if self.regressions:
            return ExitCode.FAILED
        if all(cell.outcome in ("incomplete", "built") for cell in self.cells):
            return ExitCode.INCOMPLETE
        return ExitCode.FAILED if self.failures else ExitCode.PASSED

    @property
    def verdict(self) -> str:
        return verdict_of(self.exit_code)

    @property
    def tone(self) -> Tone:
        return "good" if self.exit_code == ExitCode.PASSED else "bad"

    @property
    def gpu_caveats(self) -> list[str]:
        places: dict[str, dict[str, None]] = {}
        for cell in self.cells:
            if cell.summary and cell.summary.gpu_caveat:
                places.setdefault(cell.summary.gpu_caveat, {})[cell.shard.place.gpu] = None
        return [f"under {', '.join(columns)}: {caveat}" for caveat, columns in places.items()]

    @property
    def headline(self) -> str:
        runs = counted(len(self.cells), "run")
        if self.failures:
            first = self.failures[0]
            reason = (
                first.reason.removeprefix(f"{first.summary.subject}: ") if first.summary else first.reason
            )
            return f"{len(self.failures)} of {runs} did not pass; {self.title(first.shard)}: {reason}"
        if self.regressions:
            lost = counted(sum(len(regression.checks) for regression in self.regressions), "check")
            return f"{lost} regressed since the baseline"
        on_hardware = sum(cell.label == "passed" for cell in self.cells)
        return f"{runs} passed, {on_hardware or 'none'} on a real GPU"


def merge(shards: Sequence[Shard], expected: Sequence[Place], baseline: Sequence[Shard]) -> Matrix:
    baseline = [_followed_to_simulator(earlier, shards) for earlier in baseline]
    present = {shard.place for shard in shards}
    wanted = {} if expected else dict.fromkeys(_full_grid(shards), "other GDBs ran on this GPU")
    wanted |= {shard.place: "the baseline has it" for shard in baseline}
    wanted |= {
        place: "it is expected" for place in expected if not any(shard.fills(place) for shard in shards)
    }
    missing = [
        Shard(place, problem=f"no report, though {why}")
        for place, why in wanted.items()
        if place not in present
    ]
    missing += [
        Shard(earlier.place, problem="no report, though the baseline has it", missing_suite=earlier.suite)
        for earlier in baseline
        if earlier.place in present and not any(earlier in _earlier_runs(shard, baseline) for shard in shards)
    ]
    cells = [Cell(shard) for shard in sorted([*shards, *missing], key=lambda shard: shard.place)]
    regressions = [regression for shard in shards for regression in _regressions(shard, baseline)]
    return Matrix(cells, regressions, has_baseline=bool(baseline))


def _full_grid(shards: Sequence[Shard]) -> list[Place]:
    """Every GDB on every GPU. The simulator is the default with no GPU, so its use sets no expectation."""
    asked_for = (shard for shard in shards if not _is_default_simulator(shard))
    gpus = {shard.place.gpu for shard in asked_for} - {NO_GPU, UNKNOWN_GPU}
    gdbs = {shard.place.gdb for shard in shards if shard.place.gpu != UNKNOWN_GPU}
    return [Place(gdb, gpu) for gdb, gpu in product(gdbs, gpus)]


def _is_default_simulator(shard: Shard) -> bool:
    report = shard.report
    return bool(report and report.gpu_kind == "simulator" and shard.place == Place.of(report))


def _followed_to_simulator(earlier: Shard, shards: Sequence[Shard]) -> Shard:
    """A baseline's run with no GPU is compared with the same GDB's simulated run, if that replaced it."""
    if earlier.place.gpu != NO_GPU or any(shard.place == earlier.place for shard in shards):
        return earlier
    places = (shard.place for shard in shards if _is_default_simulator(shard))
    return replace(
        earlier, place=next((each for each in places if each.gdb == earlier.place.gdb), earlier.place)
    )


def _earlier_runs(shard: Shard, baseline: Sequence[Shard]) -> list[Shard]:
    """The baseline's runs in the same cell: those of the same suite, if it has several suites there."""
    earlier = [each for each in baseline if each.place == shard.place]
    if shard.suite and len({each.suite for each in earlier}) > 1:
        return [each for each in earlier if each.suite == shard.suite]
    return earlier


def _regressions(shard: Shard, baseline: Sequence[Shard]) -> Iterator[Regression]:
    if not (report := shard.report):
        return
    earlier = [each.report for each in _earlier_runs(shard, baseline) if each.report]
    if not earlier:
        return
    # Of several earlier runs in one cell, a pass in any counts.
    checks = sorted(
        (check for run in earlier for check in run.checks), key=lambda check: check.status == "passed"
    )
    lost_hardware = report.gpu == "emulated" and any(run.gpu == "hardware" for run in earlier)
    why_absent = Summary(report).headline if report.error else "the check did not run"
    alike: dict[tuple[str, str, str], list[str]] = {}
    for change in compare_checks(checks, report.checks, lost_hardware=lost_hardware):
        if change.trend == "regression":
            status = (
                "emulated"
                if change.after == "passed" and not change.new_failures
                else change.after or "absent"
            )
            reason = change.reason.strip().partition("\n")[0] if change.after else why_absent
            alike.setdefault((change.before or "absent", status, reason), []).append(change.id)
    for way, ids in alike.items():
        yield Regression(shard, ids, *way)
