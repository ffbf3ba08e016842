"""What is known to fail, from checks/known-limits.toml, and what that makes of a check's result.

A limit is a feature that a GDB lacks and refuses cleanly. A fault is a crash, a hang or a wrong value.
"""

from collections.abc import Sequence
from functools import cache

import pytest
from msgspec import Struct

from gdbproof.causes.catalogue import catalogue
from gdbproof.checking.plugin.scripts import find_pattern
from gdbproof.gpu.gdb_info import Feature, Flavour, GdbInfo
from gdbproof.gpu.provider import GpuDevice
from gdbproof.recipe import Version, version_key
from gdbproof.results import Status
from gdbproof.support.files import DATA
from gdbproof.support.tomlfile import read_toml

FILE = DATA / "checks" / "known-limits.toml"


class Failures(pytest.fail.Exception):  # type: ignore[name-defined, misc]
    """A check failed in several ways, and each needs an excuse of its own."""

    def __init__(self, message: str, each: Sequence[str]) -> None:
        super().__init__(message)
        self.each = each


class KnownFailure(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """It applies where all the conditions that it states are true."""

    checks: tuple[str, ...]
    symptoms: tuple[str, ...]
    """How the check may fail: patterns for the start of its reason, which may run on into the detail."""
    flavour: Flavour | None = None
    without: Feature | None = None
    since: Version | None = None
    below: Version | None = None
    architectures: tuple[str, ...] = ()
    precise_memory: bool | None = None
    intermittent: bool = False
    """It is a race, or depends on the CPU, so a pass is no surprise."""

    def applies_to(self, gdb_info: GdbInfo, gpus: Sequence[GpuDevice]) -> bool:
        version = version_key(gdb_info.version or "0")
        return (
            self.flavour in (None, gdb_info.flavour)
            and self.without not in gdb_info.features
            and (not self.since or version >= version_key(self.since))
            and (not self.below or version < version_key(self.below))
            and (not self.architectures or any(gpu.arch in self.architectures for gpu in gpus))
            and (self.precise_memory is None or self.precise_memory in [gpu.precise_memory for gpu in gpus])
        )

    def describes(self, failure: str) -> bool:
        return any(find_pattern(symptom, failure, at_start=True) for symptom in self.symptoms)


class Limit(KnownFailure, frozen=True, kw_only=True):
    reason: str


class Fault(KnownFailure, frozen=True, kw_only=True):
    cause: str
    """Its entry in the catalogue, which has the cure."""
    unfixed: bool = False
    """No patch cures it, so it is counted and does not fail the GDB."""

    def __post_init__(self) -> None:
        if self.unfixed and not self.below:
            raise ValueError("an unfixed fault needs `below`, so that no later GDB inherits the excuse")

    @property
    def reason(self) -> str:
        return catalogue().causes[self.cause].summary


class _KnownFailures(Struct, frozen=True, forbid_unknown_fields=True):
    limit: tuple[Limit, ...]
    fault: tuple[Fault, ...] = ()


@cache
def all_known() -> tuple[Limit | Fault, ...]:
    known = read_toml(FILE, _KnownFailures, "list of known limits")
    return *known.limit, *known.fault


def known_failures(check: str, gdb_info: GdbInfo, gpus: Sequence[GpuDevice]) -> list[Limit | Fault]:
    """Those of the check with this id, on these GPUs or on code for them."""
    names = {check, check.partition("[")[0]}
    return [each for each in all_known() if names & {*each.checks} and each.applies_to(gdb_info, gpus)]


def judge_failure(
    known: Sequence[Limit | Fault], text: str, failures: Sequence[str]
) -> tuple[Status, str, list[str]]:
    """The status and text of a check that failed in these ways, and the causes of the faults among them."""
    found = [next((each for each in known if each.describes(failure)), None) for failure in failures]
    faults = [each for each in found if isinstance(each, Fault)]
    causes = list(dict.fromkeys(fault.cause for fault in faults))
    if not (found[0] and all(found) and all(fault.unfixed for fault in faults)):
        return "failed", text, causes
    if faults:
        return "known-fault", f"{faults[0].reason}\n{text}", causes
    return "known-limit", f"{found[0].reason}\n{text}", []


def remark_on_pass(known: Sequence[Limit | Fault]) -> str:
    """A fault that has a patch is expected to be gone."""
    for each in known:
        if not each.intermittent and (isinstance(each, Limit) or each.unfixed):
            kind = "limit" if isinstance(each, Limit) else "fault"
            advice = f"If it passes on every such GDB, narrow the {kind} in checks/known-limits.toml."
            return f"unexpectedly passes, despite the known {kind}: {each.reason}\n{advice}"
    return ""
