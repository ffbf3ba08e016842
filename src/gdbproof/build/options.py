"""What the user asked of a build."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Profile = Literal["quick", "release"]
SUITES_DBGAPI = "suite"


@dataclass(frozen=True)
class BuildOptions:
    profile: Profile = "quick"
    suite: str | None = None
    dbgapi: str | None = None
    """SUITES_DBGAPI, or the name of an amd-dbgapi recipe."""
    origin: str | None = None
    git: str | None = None
    ref: str | None = None
    patches: tuple[Path, ...] = ()
    jobs: int | None = None
    keep: bool = False
    compiler_cache: Path | None = None
