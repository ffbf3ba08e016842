"""Known limits: what a GDB is not expected to do. They are listed in checks/known-limits.toml."""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from gdbproof.checking.plugin.scripts import find_pattern
from gdbproof.gpu.gdb_info import Feature, Flavour, GdbInfo
from gdbproof.gpu.provider import GpuDevice
from gdbproof.recipe import Version, version_key
from gdbproof.support.files import DATA
from gdbproof.support.tomlfile import read_toml

FILE = DATA / "checks" / "known-limits.toml"


class Limit(Struct, frozen=True, forbid_unknown_fields=True):
    """A limit applies where all the conditions that it states are true."""

    checks: tuple[str, ...]
    reason: str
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

    def excuses(self, failure: str) -> bool:
        return any(find_pattern(symptom, failure, at_start=True) for symptom in self.symptoms)


class _Limits(Struct, frozen=True, forbid_unknown_fields=True):
    limit: tuple[Limit, ...]


@cache
def all_limits() -> tuple[Limit, ...]:
    return read_toml(FILE, _Limits, "list of known limits").limit


def known_limits(check: str, gdb_info: GdbInfo, gpus: Sequence[GpuDevice]) -> list[Limit]:
    """The limits of the check with this id, on these GPUs or on code for them."""
    names = {check, check.partition("[")[0]}
    return [each for each in all_limits() if names & {*each.checks} and each.applies_to(gdb_info, gpus)]
