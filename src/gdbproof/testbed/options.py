"""What the user asked of a verification."""

from dataclasses import dataclass
from pathlib import Path

from gdbproof.gpu.provider import GpuOptions

DEFAULT_TIMEOUT = 120.0
LOCAL_TESTBED = "host"


@dataclass(frozen=True, kw_only=True)
class VerifyOptions(GpuOptions):
    scenarios: tuple[Path, ...] = ()
    keyword: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    update_goldens: bool = False
    dejagnu: tuple[str, ...] = ()
    testbed: str | None = None
    """LOCAL_TESTBED for this machine, the name of the user's image, or None for a fresh Debian."""
    expect: tuple[str, ...] = ()
    """The packages whose GDB must have the feature. With none, all must."""
    retries: int = 0
    fail_fast: bool = False
