"""Source code: fetched, verified and cached as one tarball with a single top folder."""

from gdbproof.sources.facts import GdbFacts, survey
from gdbproof.sources.origins import Source, from_git, from_origins, from_tarball

__all__ = ["GdbFacts", "Source", "from_git", "from_origins", "from_tarball", "survey"]
