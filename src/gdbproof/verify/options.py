"""What the user asked of a verification."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_TIMEOUT = 120.0
HOST_TESTBED = "host"


@dataclass(frozen=True)
class VerifyOptions:
    scenarios: tuple[Path, ...] = ()
    keyword: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    update_goldens: bool = False
    dejagnu: tuple[str, ...] = ()
    testbed: str | None = None
    """HOST_TESTBED, the name of the user's image, or None for a fresh Debian."""
    expect: tuple[str, ...] = ()
    require_gpu: bool = False
    gpus: tuple[str, ...] = ()
    """Indexes or architectures."""
    launcher: tuple[str, ...] = ()
    container_options: tuple[str, ...] = ()
    retries: int = 0
