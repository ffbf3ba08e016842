"""A comparison as lines for the terminal; diff.json has every item."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from gdbproof.diff.differences import Amount, Diff, Difference, ListChange
from gdbproof.errors import ExitCode
from gdbproof.report.regressions import CheckChange, Trend
from gdbproof.report.summary import counted
from gdbproof.report.text import Line
from gdbproof.support.files import MIB

MOST_ITEMS = 8
_HEADING = 15
_VERDICTS = {
    ExitCode.PASSED: Line("no check regressed", tone="good"),
    ExitCode.FAILED: Line("a check regressed", tone="bad"),
    ExitCode.NOT_READY: Line("no verdict: a check could not judge its GDB", tone="bad"),
    ExitCode.INCOMPLETE: Line("no verdict: no check ran on both", tone="unsure"),
}


def comparison_lines(comparison: Diff, before: str, after: str) -> Iterator[Line]:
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
    yield from _list_lines("architectures", difference.architectures)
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
    yield from _check_lines(difference.checks)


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
            yield _row("", f"{mark} {_some(show(items))}")


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - MOST_ITEMS} more" if len(items) > MOST_ITEMS else ""
    return ", ".join(items[:MOST_ITEMS]) + more


def _amount_line(heading: str, amount: Amount | None, unit: str, scale: int = 1) -> Line:
    if amount is None:
        return _row(heading, "unknown for one or both")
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
        yield _row("", f"improved: {_some([change.id for change in improvements])}")._replace(tone="good")
    if kinds := Counter(map(_statuses, stable)):
        yield _row("", "stable: " + ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))


def _statuses(change: CheckChange) -> str:
    if change.before == change.after:
        return f"{change.before} in both"
    return f"{change.before or 'absent'} -> {change.after or 'absent'}"
