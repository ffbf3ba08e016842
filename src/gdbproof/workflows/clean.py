"""`gdbproof clean`: free space in the cache's folder, its embedded engine and the current engine."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass

from gdbproof.cache import Cache
from gdbproof.cleaning.items import Item, container_items, image_items, local_items, volume_items
from gdbproof.cleaning.sweep import Swept, sweep
from gdbproof.engine import embedded
from gdbproof.engine.discovery import EMBEDDED, find_engine, forget_engine, open_engine, used_engines
from gdbproof.engine.inventory import Inventory
from gdbproof.errors import NotReady
from gdbproof.support import progress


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
    if address == EMBEDDED and not all(map(shutil.which, embedded.needed_programs())):
        raise NotReady(
            "the embedded engine is no longer installed", hint="`gdbproof clean --all` removes its storage"
        )
    # Starting the embedded engine is what stops the services that killed runs left behind.
    tidy = address == EMBEDDED and not dry_run
    return Inventory(stack.enter_context(open_engine(address, cache, tidy=tidy)))


def _engine_items(inventory: Inventory) -> list[Item]:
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
