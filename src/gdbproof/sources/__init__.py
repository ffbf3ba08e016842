"""Source code: fetched, verified and cached as one tarball with a single top folder."""

from gdbproof.sources.origins import GdbFacts, Source, from_git, from_origins, from_tarball, read_facts

__all__ = ["GdbFacts", "Source", "from_git", "from_origins", "from_tarball", "read_facts"]
