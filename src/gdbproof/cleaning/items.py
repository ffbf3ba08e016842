"""The things in a cache that can be removed one by one."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from gdbproof.build.history import last_builds
from gdbproof.cache import Cache, Entry, folder_size
from gdbproof.engine.client import image_use
from gdbproof.engine.inventory import Inventory
from gdbproof.support.files import write_atomically

Kind = Literal["leftover", "entry", "git copy", "build tree", "compiler cache", "image"]
MEASURE_EVERY_SECONDS = 3600
_HEX = "[0-9a-f]"


@dataclass(frozen=True)
class Item:
    kind: Kind
    title: str
    size: int
    use: str
    """Its name for `Cache.use` and `Cache.claim`."""
    remove: Callable[[], None]
    last_used: float = 0
    kept: bool = False
    """Its last build had --keep."""


def local_items(cache: Cache) -> Iterator[Item]:
    """Only names that gdbproof gives are matched: the cache may share its folder with a user's files."""

    def item(kind: Kind, title: str, folder: Path, use: str) -> Iterator[Item]:
        with suppress(FileNotFoundError):
            remove = partial(shutil.rmtree, folder)
            yield Item(kind, title, folder_size(folder), use, remove, folder.stat().st_mtime)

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


def volume_items(inventory: Inventory, *, measure: bool) -> Iterator[Item]:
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
        yield Item(kind, title, sizes[volume.name], use, remove, cache.last_used(use), title in kept)


def _recent_sizes(record: Path) -> Mapping[str, int]:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        if time.time() - record.stat().st_mtime < MEASURE_EVERY_SECONDS:
            return msgspec.json.decode(record.read_bytes(), type=dict[str, int])
    return {}


def image_items(inventory: Inventory) -> Iterator[Item]:
    for tag, size in inventory.images().items():
        yield Item("image", tag, size, image_use(tag), partial(inventory.remove_image, tag))


def container_items(inventory: Inventory) -> Iterator[Item]:
    engine = inventory.engine
    for container, run in engine.containers().items():
        if engine.run.has_ended(run):
            remove = partial(engine.remove_container, container)
            yield Item("leftover", f"container {container[:12]}", 0, "leftover-containers", remove)
