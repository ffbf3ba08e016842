"""What differs between two GDBs, as data and as text. Only a check can be a regression; the rest is cost."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from gdbproof.cards import with_cards
from gdbproof.deb.transition import Transition
from gdbproof.diff.facts import DbgapiVersions, Facts, StartUp
from gdbproof.errors import ExitCode
from gdbproof.report.regressions import CheckChange, Trend, compare_checks
from gdbproof.report.summary import counted
from gdbproof.report.text import Line
from gdbproof.results import Check, GpuUse, Status
from gdbproof.support.debfile import related_packages
from gdbproof.support.files import MIB

_JUDGED: tuple[Status, ...] = ("failed", "known-limit", "known-fault", "passed")
MOST_ITEMS = 8
_HEADING = 15
_VERDICTS = {
    ExitCode.PASSED: Line("no check regressed", tone="good"),
    ExitCode.FAILED: Line("a check regressed", tone="bad"),
    ExitCode.NOT_READY: Line("no verdict: a check could not judge its GDB", tone="bad"),
    ExitCode.INCOMPLETE: Line("no verdict: no check ran on both", tone="unsure"),
}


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
    optimised: bool = True


@dataclass(frozen=True)
class Difference:
    """A field is None if it is unknown for either GDB, or not comparable."""

    before: str
    after: str
    configuration: ListChange | None
    architectures: ListChange | None
    commands: ListChange | None
    libraries: ListChange | None
    depends: ListChange | None
    packages: ListChange | None
    package_bytes: dict[str, int]
    """The size of each package that was added or removed."""
    installed_bytes: Amount | None
    memory_bytes: Amount | None
    start_up_ms: Amount | None
    start_up_cpu_ms: Amount | None
    checks: list[CheckChange]
    dbgapi_before: DbgapiVersions | None
    dbgapi_after: DbgapiVersions | None
    needs_rebuild: list[str] | None
    """In a transition, each reason why the GDB must be rebuilt for it."""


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
    """What the comparison cannot show."""
    transition: Transition | None = None


def compare(
    before: Measured, after: Measured, transition: Transition | None = None, *, lost_hardware: bool
) -> Difference:
    old, new = before.facts, after.facts
    packages = _list_change(old.packages, new.packages)
    sizes = (old.packages or {}) | (new.packages or {})
    alike = before.optimised == after.optimised  # Size and speed at -O0 say nothing about those at -O2.
    old_start, new_start = (before.start_up, after.start_up) if alike else (None, None)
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
        if alike and old.packages and new.packages
        else None,
        memory_bytes=Amount(old.memory, new.memory) if alike and old.memory and new.memory else None,
        start_up_ms=Amount(old_start.wall, new_start.wall) if old_start and new_start else None,
        start_up_cpu_ms=Amount(old_start.cpu, new_start.cpu) if old_start and new_start else None,
        checks=compare_checks(before.checks, after.checks, lost_hardware=lost_hardware),
        dbgapi_before=old.dbgapi,
        dbgapi_after=new.dbgapi,
        needs_rebuild=_reasons_to_rebuild(old, new, transition) if transition else None,
    )


def _reasons_to_rebuild(old: Facts, new: Facts, transition: Transition) -> list[str]:
    depends = related_packages({"Depends": ",".join(old.depends or ())}, "Depends")
    reasons = [
        f"it depends on {name}, which is no longer built" for name in transition.dropped if name in depends
    ]
    reasons += [error for error in new.link_errors if error not in old.link_errors]
    return reasons or (["it no longer starts"] if old.commands and not new.commands else [])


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


def comparison_lines(comparison: Diff, before: str, after: str) -> Iterator[Line]:
    if transition := comparison.transition:
        taken = ", ".join(f"{name} {version}" for name, version in transition.sources.items())
        yield Line(f"taken from {transition.suite} for B: {taken}")
    for difference in comparison.gdbs:
        yield Line(f"{difference.before} of {before} -> {difference.after} of {after}")
        yield from _difference_lines(difference)
        yield Line()
    for target, names in ((before, comparison.only_before), (after, comparison.only_after)):
        if names:
            yield Line(f"not compared, as only {target} has it: {', '.join(names)}", tone="unsure")
    yield from (Line(note, tone="unsure") for note in comparison.notes)
    yield _VERDICTS[comparison.exit_code]


def _difference_lines(difference: Difference) -> Iterator[Line]:
    yield from _list_lines("configuration", difference.configuration)
    yield from _list_lines("architectures", difference.architectures, _with_cards)
    yield from _list_lines("commands", difference.commands)
    yield from _list_lines("libraries", difference.libraries)
    yield from _list_lines("Depends", difference.depends)
    sizes = difference.package_bytes

    def with_sizes(names: Sequence[str]) -> list[str]:
        return [f"{name} ({sizes[name] / MIB:.1f} MiB)" for name in sorted(names, key=lambda n: -sizes[n])]

    yield from _list_lines("all packages", difference.packages, with_sizes)
    yield _amount_line("installed size", difference.installed_bytes, "MiB", MIB)
    yield _amount_line("memory", difference.memory_bytes, "MiB", MIB)
    yield _amount_line("start-up", difference.start_up_ms, "ms")
    yield _amount_line("start-up, CPU", difference.start_up_cpu_ms, "ms")
    if difference.dbgapi_before or difference.dbgapi_after:
        yield _row("amd-dbgapi", f"{_api(difference.dbgapi_before)} -> {_api(difference.dbgapi_after)}")
    if reasons := difference.needs_rebuild:
        yield _row("rebuild", f"needed: {_first_few(reasons)}")._replace(tone="bad")
    elif reasons is not None:
        yield _row("rebuild", "not needed")
    yield from _check_lines(difference.checks)


def _with_cards(architectures: Sequence[str]) -> list[str]:
    return [re.sub(r"(?<=^amdgcn:).*", lambda name: with_cards(name[0]), each) for each in architectures]


def _api(versions: DbgapiVersions | None) -> str:
    return f"loads {versions.loaded}, built against {versions.built_against}" if versions else "none found"


def _row(heading: str, text: str) -> Line:
    return Line(f"{heading:<{_HEADING}} {text}", 2)


def _list_lines(
    heading: str, change: ListChange | None, show: Callable[[Sequence[str]], list[str]] = list
) -> Iterator[Line]:
    if change is None:
        yield _row(heading, "unknown for one or both")
        return
    yield _row(heading, f"{len(change.added)} added, {len(change.removed)} removed, {change.kept} the same")
    for mark, items in (("+", change.added), ("-", change.removed)):
        if items:
            yield _row("", f"{mark} {_first_few(show(items))}")


def _first_few(items: Sequence[str]) -> str:
    more = f" and {len(items) - MOST_ITEMS} more" if len(items) > MOST_ITEMS else ""
    return ", ".join(items[:MOST_ITEMS]) + more


def _amount_line(heading: str, amount: Amount | None, unit: str, scale: int = 1) -> Line:
    if amount is None:
        return _row(heading, "not compared")
    before, after = amount.before / scale, amount.after / scale
    share = f", {after / before - 1:+.0%}" if before else ""
    return _row(heading, f"{before:.1f} -> {after:.1f} {unit} ({after - before:+.1f} {unit}{share})")


def _check_lines(changes: Sequence[CheckChange]) -> Iterator[Line]:
    def having(trend: Trend) -> list[CheckChange]:
        return [change for change in changes if change.trend == trend]

    regressions, improvements, stable = having("regression"), having("improvement"), having("stable")
    counts = counted(len(regressions), "regression"), counted(len(improvements), "improvement")
    yield _row("checks", f"{', '.join(counts)}, {len(stable)} stable")
    for change in regressions:
        text = f"regression: {change.id}: {_statuses(change)}: {change.reason}".removesuffix(": ")
        yield _row("", text)._replace(tone="bad")
    if improvements:
        yield _row("", f"improved: {_first_few([change.id for change in improvements])}")._replace(
            tone="good"
        )
    if kinds := Counter(map(_statuses, stable)):
        yield _row("", "stable: " + ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))


def _statuses(change: CheckChange) -> str:
    if change.before == change.after:
        return f"{change.before} in both"
    return f"{change.before or 'absent'} -> {change.after or 'absent'}"
