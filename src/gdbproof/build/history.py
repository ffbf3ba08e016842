"""A record of each recipe's last build, for `verify RECIPE`, `shell --build` and the reason for a rebuild."""

from pathlib import Path

import msgspec

from gdbproof.cache import Cache
from gdbproof.support.files import write_atomically


class LastBuild(msgspec.Struct, frozen=True):
    inputs: dict[str, str]
    """The key of its artifact, which is in the cache only if the build succeeded."""
    tree: str
    keep: bool
    superseded: bool = False
    """A later build began, and ended before it knew its inputs: its patch was refused, say."""

    @property
    def image(self) -> str:
        return self.inputs["image"]


def _path(cache: Cache, recipe_name: str) -> Path:
    return cache.root / "last" / f"{recipe_name}.json"


def last_build(cache: Cache, recipe_name: str) -> LastBuild | None:
    try:
        return msgspec.json.decode(_path(cache, recipe_name).read_bytes(), type=LastBuild)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def last_builds(cache: Cache) -> dict[str, LastBuild]:
    names = sorted(path.stem for path in cache.root.glob("last/*.json"))
    return {name: build for name in names if (build := last_build(cache, name))}


def remember(cache: Cache, recipe_name: str, build: LastBuild) -> None:
    write_atomically(_path(cache, recipe_name), msgspec.json.encode(build).decode())


def supersede(cache: Cache, recipe_name: str) -> None:
    """A new build begins. However it ends, the earlier one's artifact must not pass for its result."""
    if last := last_build(cache, recipe_name):
        remember(cache, recipe_name, msgspec.structs.replace(last, superseded=True))
