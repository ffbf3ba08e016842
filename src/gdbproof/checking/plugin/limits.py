"""Known limits: what a GDB is not expected to do. They are listed in checks/known-limits.toml."""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from gdbproof.gpu.gdb_info import Flavour, GdbInfo
from gdbproof.gpu.provider import GpuDevice
from gdbproof.recipe import Version, version_key
from gdbproof.support.files import DATA
from gdbproof.support.tomlfile import read_toml

FILE = DATA / "checks" / "known-limits.toml"


class Limit(Struct, frozen=True, forbid_unknown_fields=True):
    """It holds where every condition that it states does."""

    checks: tuple[str, ...]
    reason: str
    flavour: Flavour | None = None
    below: Version | None = None
    architectures: tuple[str, ...] = ()
    precise_memory: bool | None = None

    def holds_for(self, gdb_info: GdbInfo, gpus: Sequence[GpuDevice]) -> bool:
        return (
            self.flavour in (None, gdb_info.flavour)
            and (not self.below or version_key(gdb_info.version or "0") < version_key(self.below))
            and (not self.architectures or any(gpu.arch in self.architectures for gpu in gpus))
            and (self.precise_memory is None or self.precise_memory in [gpu.precise_memory for gpu in gpus])
        )


class _Limits(Struct, frozen=True, forbid_unknown_fields=True):
    limit: tuple[Limit, ...]


@cache
def all_limits() -> tuple[Limit, ...]:
    return read_toml(FILE, _Limits, "list of known limits").limit


def known_limit(check: str, gdb_info: GdbInfo, gpus: Sequence[GpuDevice]) -> str | None:
    """Why LEVEL/NAME is not expected to pass on these GPUs, or on code for them."""
    holding = (limit for limit in all_limits() if check in limit.checks and limit.holds_for(gdb_info, gpus))
    return next((limit.reason for limit in holding), None)
