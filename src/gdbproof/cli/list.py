import click

from gdbproof.build.builder import cached_artifact
from gdbproof.build.tree import last_build
from gdbproof.cache import Cache
from gdbproof.cli.options import json_option
from gdbproof.cli.output import print_json, print_table
from gdbproof.recipe import kind_of, load_recipe, recipe_names


@click.command("list")
@json_option
def command(as_json: bool) -> None:
    """List the recipes, and what is cached."""
    cache = Cache.default()
    recipes, rows = [], []
    for recipe in map(load_recipe, recipe_names()):
        last = last_build(cache, recipe.name)
        artifact = last and cached_artifact(cache, last.inputs, recipe.name)
        about = artifact.provenance if artifact else None
        built = {"gdb_version": str(about.gdb_version), "profile": str(about.profile)} if about else None
        origins = [kind_of(origin) for origin in recipe.origins]
        dbgapi = recipe.dbgapi.source or recipe.suite
        columns = {"name": recipe.name, "version": recipe.version, "suite": recipe.suite, "dbgapi": dbgapi}
        recipes.append({**columns, "origins": origins, "cached": built})
        rows.append([*columns.values(), ", ".join(origins), " ".join(built.values()) if built else "-"])
    if as_json:
        print_json({"schema": 1, "cache": cache.root, "recipes": recipes})
    else:
        print_table(["recipe", "GDB", "suite", "amd-dbgapi", "origins", "cached build"], rows)
