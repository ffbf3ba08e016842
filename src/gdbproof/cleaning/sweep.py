"""Choosing what to remove from the cache, and removing it unless a run is using it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from gdbproof.cache import Cache
from gdbproof.cleaning.items import Item, Kind, local_items, volume_items
from gdbproof.engine.inventory import Inventory
from gdbproof.errors import NotReady
from gdbproof.support import progress
from gdbproof.support.files import human_size
from gdbproof.workspace import Workspace

Fate = Literal["removed", "would be removed", "stays", "in use", "kept"]
# The compiler cache has a limit of its own, and images take minutes to make again.
LIMITED: tuple[Kind, ...] = ("entry", "git copy", "build tree")


@dataclass(frozen=True)
class Swept:
    kind: Kind
    title: str
    size: int
    fate: Fate

    @property
    def goes(self) -> bool:
        return self.fate in ("removed", "would be removed")


def sweep(
    cache: Cache, items: Iterable[Item], *, everything: bool = False, dry_run: bool = False
) -> list[Swept]:
    """Remove leftovers, then the least recently used until the rest is within the limit."""
    items = sorted(items, key=lambda item: (item.kind != "leftover", item.last_used))
    excess = sum(item.size for item in items if item.kind in LIMITED) - cache.limit
    results = []
    for item in items:
        fate: Fate = "kept" if item.kept else "stays"
        over_limit = excess > 0 and item.kind in LIMITED and not item.kept
        if everything or over_limit or item.kind == "leftover":
            fate = _remove(cache, item, dry_run)
        results.append(Swept(item.kind, item.title, item.size, fate))
        if results[-1].goes and item.kind in LIMITED:
            excess -= item.size
    return results


def _remove(cache: Cache, item: Item, dry_run: bool) -> Fate:
    with cache.claim(item.use) as free:
        if not free:
            return "in use"
        if dry_run:
            return "would be removed"
        try:
            item.remove()
        except FileNotFoundError:
            pass  # Another run was quicker.
        except NotReady as error:
            progress.warn(f"{item.title} stays: {error.message}")
            return "in use"
    return "removed"


def keep_within_limit(workspace: Workspace) -> None:
    """Shrink the cache to its limit after a build. What this run has used stays."""
    cache = workspace.cache
    items = [*local_items(cache), *volume_items(Inventory(workspace.engine), measure=False)]
    if gone := [each for each in sweep(cache, items) if each.goes and each.kind in LIMITED]:
        freed = human_size(sum(each.size for each in gone))
        progress.say(f"the cache was over its limit of {human_size(cache.limit)}: freed {freed}")
