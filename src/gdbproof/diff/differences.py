"""Two sets of facts and results, compared. Only a check can be a regression; the rest is cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gdbproof.diff.facts import Facts, StartUp
from gdbproof.errors import ExitCode
from gdbproof.report.regressions import CheckChange, compare_checks
from gdbproof.results import Check, GpuUse, Status

_JUDGED: tuple[Status, ...] = ("failed", "known-limit", "passed")


@dataclass(frozen=True)
class ListChange:
    added: list[str]
    removed: list[str]
    kept: int


@dataclass(frozen=True)
class Amount:
    before: float
    after: float


@dataclass(frozen=True)
class Measured:
    """One GDB of a target."""

    name: str
    facts: Facts
    start_up: StartUp | None
    checks: list[Check]
    """With the GDB's label taken off their ids."""


@dataclass(frozen=True)
class Difference:
    """None stands for what is not known of both."""

    before: str
    after: str
    configuration: ListChange | None
    architectures: ListChange | None
    commands: ListChange | None
    libraries: ListChange | None
    depends: ListChange | None
    packages: ListChange | None
    package_bytes: dict[str, int]
    """The size of each package that came or went."""
    installed_bytes: Amount | None
    memory_bytes: Amount | None
    start_up_ms: Amount | None
    start_up_cpu_ms: Amount | None
    checks: list[CheckChange]


@dataclass(frozen=True)
class Diff:
    exit_code: ExitCode
    gdbs: list[Difference]
    only_before: list[str]
    """The GDBs that have no counterpart, and so are not compared."""
    only_after: list[str]
    gpu_before: GpuUse
    gpu_after: GpuUse
    notes: list[str]
    """What a simulated GPU cannot show."""


def compare(before: Measured, after: Measured, *, lost_hardware: bool) -> Difference:
    old, new = before.facts, after.facts
    packages = _list_change(old.packages, new.packages)
    sizes = (old.packages or {}) | (new.packages or {})
    old_start, new_start = before.start_up, after.start_up
    return Difference(
        before=before.name,
        after=after.name,
        configuration=_list_change(old.configuration, new.configuration),
        architectures=_list_change(old.architectures, new.architectures),
        commands=_list_change(old.commands, new.commands),
        libraries=_list_change(old.libraries, new.libraries),
        depends=_list_change(old.depends, new.depends),
        packages=packages,
        package_bytes={name: sizes[name] for name in (*packages.added, *packages.removed)}
        if packages
        else {},
        installed_bytes=Amount(sum(old.packages.values()), sum(new.packages.values()))
        if old.packages and new.packages
        else None,
        memory_bytes=Amount(old.memory, new.memory) if old.memory and new.memory else None,
        start_up_ms=Amount(old_start.wall, new_start.wall) if old_start and new_start else None,
        start_up_cpu_ms=Amount(old_start.cpu, new_start.cpu) if old_start and new_start else None,
        checks=compare_checks(before.checks, after.checks, lost_hardware=lost_hardware),
    )


def _list_change(before: Iterable[str] | None, after: Iterable[str] | None) -> ListChange | None:
    if before is None or after is None:
        return None
    old, new = set(before), set(after)
    return ListChange(sorted(new - old), sorted(old - new), len(old & new))


def judge(differences: Sequence[Difference]) -> ExitCode:
    changes = [change for difference in differences for change in difference.checks]
    if any(change.trend == "regression" for change in changes):
        return ExitCode.FAILED
    if any("error" in (change.before, change.after) for change in changes):
        return ExitCode.NOT_READY
    compared = any(change.before in _JUDGED and change.after in _JUDGED for change in changes)
    return ExitCode.PASSED if compared else ExitCode.INCOMPLETE
