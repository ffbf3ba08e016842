import shlex

import click

from gdbproof.cache import Cache
from gdbproof.cleaning import Swept, clean
from gdbproof.cli.options import engine_option, json_option
from gdbproof.cli.output import print_json, print_table
from gdbproof.support.files import human_size


@click.command("clean")
@click.option("--all", "everything", is_flag=True, help="Remove everything, images included.")
@click.option("--dry-run", "-n", is_flag=True, help="Only show the sizes, and what would be removed.")
@engine_option
@json_option
def command(everything: bool, dry_run: bool, engine: str | None, as_json: bool) -> None:
    """Show the cache's size, and free space.

    Removes what killed runs left, then the least recently used downloads, builds and build trees until
    they fit in GDBPROOF_CACHE_LIMIT (default: 20G). What a live run is using always stays.
    """

    cache = Cache.default()
    cleaning = clean(cache, engine, everything=everything, dry_run=dry_run)
    freed = sum(item.size for item in cleaning.items if item.goes)
    left = sum(item.size for item in cleaning.items) - freed
    if as_json:
        sizes = {"limit": cache.limit, "freed": freed, "left": left}
        print_json({"schema": 1, "cache": cache.root, "dry_run": dry_run, **sizes, **vars(cleaning)})
        return
    if cleaning.items:
        _print_kinds(cleaning.items, dry_run)
    outcome = "would free {}, leaving {}" if dry_run else "freed {}, leaving {}"
    click.echo(f"{cache.root}: {outcome.format(human_size(freed), human_size(left))}")
    click.echo(f"entries, git copies and build trees are limited to {human_size(cache.limit)}")
    for address in cleaning.other_engines if everything else ():
        click.echo(f"another engine was used too: gdbproof clean --all --engine {shlex.quote(address)}")


def _print_kinds(items: list[Swept], dry_run: bool) -> None:
    def amount(some: list[Swept]) -> str:
        return f"{human_size(sum(item.size for item in some))} ({len(some)})" if some else "-"

    rows = []
    for kind in sorted({item.kind for item in items}):
        same = [item for item in items if item.kind == kind]
        spared = [item for item in same if item.fate in ("in use", "kept")]
        rows.append([kind, amount(same), amount([item for item in same if item.goes]), amount(spared)])
    print_table(["", "found", "would go" if dry_run else "removed", "in use or kept"], rows)
