"""Known limits: what a GDB is not expected to do. They are listed in checks/known-limits.toml."""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from gdbproof.files import DATA
from gdbproof.recipe import Version, version_key
from gdbproof.tomlfile import read_toml
from gdbproof.verify.session import SessionGpu
from gdbproof.verify.traits import Flavour, Traits

FILE = DATA / "checks" / "known-limits.toml"


class Limit(Struct, frozen=True, forbid_unknown_fields=True):
    """It holds where every condition that it states does."""

    checks: tuple[str, ...]
    reason: str
    flavour: Flavour | None = None
    below: Version | None = None
    architectures: tuple[str, ...] = ()
    precise_memory: bool | None = None

    def holds_for(self, traits: Traits, gpus: Sequence[SessionGpu]) -> bool:
        return (
            self.flavour in (None, traits.flavour)
            and (not self.below or version_key(traits.version) < version_key(self.below))
            and (not self.architectures or any(gpu.arch in self.architectures for gpu in gpus))
            and (self.precise_memory is None or self.precise_memory in [gpu.precise_memory for gpu in gpus])
        )


class _Limits(Struct, frozen=True, forbid_unknown_fields=True):
    limit: tuple[Limit, ...]


@cache
def all_limits() -> tuple[Limit, ...]:
    return read_toml(FILE, _Limits, "list of known limits").limit


def known_limit(check: str, traits: Traits, gpus: Sequence[SessionGpu]) -> str | None:
    """Why LEVEL/NAME is not expected to pass on these GPUs, or on code for them."""
    holding = (limit for limit in all_limits() if check in limit.checks and limit.holds_for(traits, gpus))
    return next((limit.reason for limit in holding), None)
