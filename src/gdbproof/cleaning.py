"""Showing and freeing the space that a cache takes, on this machine and on its engines."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from gdbproof.build.tree import last_builds
from gdbproof.cache import Cache, Entry, folder_size
from gdbproof.engine import embedded
from gdbproof.engine.client import image_use
from gdbproof.engine.discovery import EMBEDDED, find_engine, forget_engine, open_engine, used_engines
from gdbproof.engine.inventory import Inventory
from gdbproof.engine.podman import needed_programs
from gdbproof.errors import NotReady
from gdbproof.support import progress
from gdbproof.support.files import human_size, write_atomically
from gdbproof.workspace import Workspace

Kind = Literal["leftover", "entry", "git copy", "build tree", "compiler cache", "image"]
Fate = Literal["removed", "would be removed", "stays", "in use", "kept"]
# The compiler cache has a limit of its own, and images take minutes to make again.
LIMITED: tuple[Kind, ...] = ("entry", "git copy", "build tree")
MEASURE_EVERY_SECONDS = 3600
_HEX = "[0-9a-f]"


@dataclass(frozen=True)
class CacheItem:
    kind: Kind
    title: str
    size: int
    use: str
    """Its name for `Cache.use` and `Cache.claim`."""
    remove: Callable[[], None]
    last_used: float = 0
    kept: bool = False
    """Its last build had --keep."""


@dataclass(frozen=True)
class Swept:
    kind: Kind
    title: str
    size: int
    fate: Fate

    @property
    def goes(self) -> bool:
        return self.fate in ("removed", "would be removed")


@dataclass(frozen=True)
class Cleaning:
    items: list[Swept]
    other_engines: list[str]
    """Engines that this cache has used before, and that were not cleaned."""


def clean(cache: Cache, engine: str | None, *, everything: bool, dry_run: bool) -> Cleaning:
    used = used_engines(cache)
    chosen = find_engine(engine) if set(used) - {EMBEDDED} else EMBEDDED
    addresses = [address for address in used if address in (EMBEDDED, chosen)]
    if everything and not dry_run:
        results = _remove_everything(cache, addresses)
    else:
        results = _sweep_together(cache, addresses, everything, dry_run)
    return Cleaning(results, [address for address in used if address not in addresses])


def _open(stack: ExitStack, cache: Cache, address: str, dry_run: bool) -> Inventory:
    if address == EMBEDDED and not all(map(shutil.which, needed_programs())):
        raise NotReady(
            "the embedded engine is no longer installed", hint="`gdbproof clean --all` removes its storage"
        )
    # Starting the embedded engine is what stops the services that killed runs left behind.
    tidy = address == EMBEDDED and not dry_run
    return Inventory(stack.enter_context(open_engine(address, cache, tidy=tidy)))


def _engine_items(inventory: Inventory) -> list[CacheItem]:
    return [*container_items(inventory), *volume_items(inventory, measure=True), *image_items(inventory)]


def _sweep_together(cache: Cache, addresses: list[str], everything: bool, dry_run: bool) -> list[Swept]:
    """One limit holds for files and volumes alike."""
    items = list(local_items(cache))
    with ExitStack() as stack:
        for address in addresses:
            items += _engine_items(_open(stack, cache, address, dry_run))
        return sweep(cache, items, everything=everything, dry_run=dry_run)


def _remove_everything(cache: Cache, addresses: list[str]) -> list[Swept]:
    # Files first: on a full disk, an engine cannot start.
    results = sweep(cache, local_items(cache), everything=True)
    for address in addresses:
        try:
            with ExitStack() as stack:
                inventory = _open(stack, cache, address, dry_run=False)
                swept = sweep(cache, _engine_items(inventory), everything=True)
                results += swept
                emptied = inventory.is_empty() if address == EMBEDDED else all(each.goes for each in swept)
        except NotReady as error:
            if address != EMBEDDED:
                raise
            progress.warn(f"{error.message}; removing its storage whole")
            emptied = True
        if address == EMBEDDED:
            if not (emptied and embedded.remove_storage(cache)):
                progress.say("the embedded engine's storage stays: a run is using it, or it has your images")
        elif emptied:
            forget_engine(cache, address)
    return results


def sweep(
    cache: Cache, items: Iterable[CacheItem], *, everything: bool = False, dry_run: bool = False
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


def _remove(cache: Cache, item: CacheItem, dry_run: bool) -> Fate:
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


def local_items(cache: Cache) -> Iterator[CacheItem]:
    """Only names that gdbproof gives are matched: the cache may share its folder with a user's files."""

    def item(kind: Kind, title: str, folder: Path, use: str) -> Iterator[CacheItem]:
        with suppress(FileNotFoundError):
            remove = partial(shutil.rmtree, folder)
            yield CacheItem(kind, title, folder_size(folder), use, remove, folder.stat().st_mtime)

    for folder in cache.root.glob(f"partial/*-{_HEX * 20}/"):
        yield from item("leftover", f"unfinished {folder.name}", folder, folder.name)
    for folder in cache.root.glob(f"entries/*/{_HEX * 20}/"):
        name = f"{folder.parent.name}-{folder.name}"
        if entry := Entry.read(folder):
            yield from item("entry", entry.manifest.title, folder, name)
        else:
            yield from item("leftover", f"damaged {name}", folder, name)
    for folder in cache.root.glob(f"git/git-{_HEX * 16}/"):
        yield from item("git copy", folder.name, folder, folder.name)


def volume_items(inventory: Inventory, *, measure: bool) -> Iterator[CacheItem]:
    """Unless `measure` is set, sizes measured within the last hour are reused."""
    cache = inventory.engine.run.cache
    volumes = inventory.volumes()
    record = cache.root / "volume-sizes.json"
    sizes = {} if measure else _recent_sizes(record)
    if any(volume.name not in sizes for volume in volumes):
        sizes = inventory.sizes(volumes)
        with suppress(OSError):  # Cleaning must work on a full disk.
            write_atomically(record, msgspec.json.encode(sizes).decode())
    kept = {build.tree for build in last_builds(cache).values() if build.keep}
    for volume in volumes:
        use, title = volume.purpose, volume.purpose.removeprefix("tree-")
        kind: Kind = "compiler cache" if title == use else "build tree"
        remove = partial(inventory.remove_volume, volume.name)
        yield CacheItem(kind, title, sizes[volume.name], use, remove, cache.last_used(use), title in kept)


def _recent_sizes(record: Path) -> Mapping[str, int]:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        if time.time() - record.stat().st_mtime < MEASURE_EVERY_SECONDS:
            return msgspec.json.decode(record.read_bytes(), type=dict[str, int])
    return {}


def image_items(inventory: Inventory) -> Iterator[CacheItem]:
    for tag, size in inventory.images().items():
        yield CacheItem("image", tag, size, image_use(tag), partial(inventory.remove_image, tag))


def container_items(inventory: Inventory) -> Iterator[CacheItem]:
    engine = inventory.engine
    for container, run in engine.containers().items():
        if engine.run.has_ended(run):
            remove = partial(engine.remove_container, container)
            yield CacheItem("leftover", f"container {container[:12]}", 0, "leftover-containers", remove)
