"""What counts as a regression. `diff`, `bisect` and `report --baseline` all use this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gdbproof.results import Check, Status

Trend = Literal["regression", "improvement", "stable"]

_BAD_RESULTS = ("FAIL", "UNRESOLVED", "ERROR")
_MOST_NAMES = 3


@dataclass(frozen=True)
class CheckChange:
    id: str
    trend: Trend
    before: Status | None
    """None if the run did not have the check."""
    after: Status | None
    reason: str
    new_failures: list[str]
    """The single results of a DejaGnu test that fail now and did not before."""


def compare_checks(
    before: Sequence[Check], after: Sequence[Check], *, lost_hardware: bool = False
) -> list[CheckChange]:
    """Every check of either run. `lost_hardware` says that the GPU was real before and is emulated now."""
    old, new = {check.id: check for check in before}, {check.id: check for check in after}
    changes = []
    for check_id in old | new:
        was, now = old.get(check_id), new.get(check_id)
        statuses = was.status if was else None, now.status if now else None
        direction, reason = trend(*statuses), now.reason if now else ""
        if names := new_failures(was, now):
            rest = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
            direction, reason = "regression", f"newly failing: {'; '.join(names[:_MOST_NAMES])}{rest}"
        elif was and statuses[1] in (None, "skipped") and (successor := _on_gpu_instead(was, new)):
            direction, reason = "stable", f"{successor.id} passes in its place"
        elif lost_hardware and now and now.level == "gpu" and statuses == ("passed", "passed"):
            direction, reason = "regression", "it passed on hardware before"
        changes.append(CheckChange(check_id, direction, *statuses, reason, names))
    return changes


def trend(before: Status | None, after: Status | None) -> Trend:
    """A lost pass or a new failure is a regression. An error is neither, as it says nothing about GDB."""
    if before == after or after == "error":
        return "stable"
    if before == "passed" or after == "failed":
        return "regression"
    return "improvement" if after == "passed" and before not in ("skipped", "error") else "stable"


def new_failures(before: Check | None, after: Check | None) -> list[str]:
    if not (before and before.results and after) or after.status == "error":
        return []
    failing = (name for name, result in after.results.items() if result in _BAD_RESULTS)
    return [name for name in failing if before.results.get(name) not in _BAD_RESULTS]


def _on_gpu_instead(check: Check, others: dict[str, Check]) -> Check | None:
    """The passing gpu check that has replaced a rehearsal of the same scenario."""
    successor = others.get(check.id.replace("rehearsal/", "gpu/", 1)) if check.level == "rehearsal" else None
    return successor if successor and successor.status == "passed" else None
