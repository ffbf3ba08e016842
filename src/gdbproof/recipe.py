"""Recipes: where a GDB's source is, what it is built on, and which amd-dbgapi goes with it."""

import re
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from gdbproof.errors import BadInput, suggest
from gdbproof.support.files import DATA
from gdbproof.support.tomlfile import convert_table, read_table, read_toml

RECIPES = DATA / "recipes"

Version = Annotated[str, Meta(pattern=r"^[0-9]{1,9}(\.[0-9]{1,9})*\Z")]
Sha256 = Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{64}\Z")]
Package = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9.+-]+\Z")]
FilePath = Annotated[str, Meta(pattern=r"^[^\0]+\Z")]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class DebianOrigin(_Table, frozen=True, tag_field="kind", tag="debian"):
    path: str
    """From the top of a Debian mirror."""
    sha256: Sha256


class GnuOrigin(_Table, frozen=True, tag_field="kind", tag="gnu"):
    url: str
    sha256: Sha256
    mirrors: tuple[str, ...] = ()
    """More addresses of the same file."""


class GitOrigin(_Table, frozen=True, tag_field="kind", tag="git"):
    url: str
    tag: str


Origin = DebianOrigin | GnuOrigin | GitOrigin
Origins = Annotated[tuple[Origin, ...], Meta(min_length=1)]


class DbgapiChoice(_Table, frozen=True):
    source: str | None = None
    """A recipe in recipes/dbgapi/ to build and bundle; with none, the suite's library is used."""
    at_least: Version | None = None
    below: Version | None = None


class DbgapiRecipe(_Table, frozen=True):
    version: Version
    build_depends: tuple[Package, ...]
    origins: Origins
    name: str = ""


class Recipe(_Table, frozen=True):
    version: Version
    suite: str
    origins: Origins
    dbgapi: DbgapiChoice = DbgapiChoice()
    configure: tuple[str, ...] = ()
    """Options that follow the standard ones, and so override them."""
    build_depends: tuple[Package, ...] = ()
    name: str = ""
    patches: tuple[FilePath, ...] = ()
    """Fixes that this GDB needs. In the file, their paths are relative to it; `load_recipe` resolves them."""
    new_files: tuple[FilePath, ...] = ()
    """Folders, laid out as the source is, whose files are added to it. Their paths are as for `patches`."""


class _Variant(_Table, frozen=True):
    """A recipe that adds to one of gdbproof's own."""

    base: str
    configure: tuple[str, ...] = ()
    build_depends: tuple[Package, ...] = ()
    name: str = ""
    patches: tuple[FilePath, ...] = ()
    new_files: tuple[FilePath, ...] = ()


def kind_of(origin: Origin) -> str:
    return str(origin.__struct_config__.tag)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def dbgapi_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("dbgapi/*.toml"))


def recipe_path(name_or_path: str) -> Path:
    if name_or_path in recipe_names():
        return RECIPES / f"{name_or_path}.toml"
    if name_or_path.endswith(".toml") or "/" in name_or_path:
        return Path(name_or_path)
    hint = suggest(name_or_path, recipe_names())
    raise BadInput(f'there is no recipe "{name_or_path}"', hint=f"{hint} (`gdbproof list` shows all)")


def load_recipe(name_or_path: str) -> Recipe:
    path = recipe_path(name_or_path)
    table = read_table(path, "recipe")
    if "base" in table:
        recipe = _extend(convert_table(table, path, _Variant, "recipe"), path)
    else:
        recipe = convert_table(table, path, Recipe, "recipe")
    if recipe.dbgapi.source:
        load_dbgapi(recipe.dbgapi.source)
    # The name becomes that of a folder, a volume and a package.
    name = re.sub(r"[^\w.-]+", "-", recipe.name or path.stem, flags=re.ASCII).strip(".-")
    patches = tuple(str(path.absolute().parent / patch) for patch in recipe.patches)
    new_files = tuple(str(path.absolute().parent / folder) for folder in recipe.new_files)
    return replace(recipe, name=name[:60] or "gdb", patches=patches, new_files=new_files)


def _extend(variant: _Variant, path: Path) -> Recipe:
    if variant.base not in recipe_names():
        hint = suggest(variant.base, recipe_names())
        raise BadInput(f'{path}: there is no recipe "{variant.base}" to be its base', hint=hint)
    base = load_recipe(variant.base)
    return replace(
        base,
        name=variant.name,
        configure=base.configure + variant.configure,
        build_depends=base.build_depends + variant.build_depends,
        patches=base.patches + variant.patches,
        new_files=base.new_files + variant.new_files,
    )


def load_dbgapi(name: str) -> DbgapiRecipe:
    if name not in dbgapi_names():
        raise BadInput(f'there is no amd-dbgapi recipe "{name}"', hint=suggest(name, dbgapi_names()))
    return replace(read_toml(RECIPES / "dbgapi" / f"{name}.toml", DbgapiRecipe, "recipe"), name=name)


def version_key(version: str) -> tuple[int, ...]:
    """Orders versions by their first three numbers."""
    return tuple(int(number) for number in [*re.findall(r"[0-9]{1,9}", version), 0, 0, 0][:3])


class DbgapiRange(Struct, frozen=True):
    """The versions of amd-dbgapi that one GDB compiles against."""

    gdb_version: str
    at_least: str
    below: str | None

    @classmethod
    def known_for(cls, gdb_version: str, *own: Recipe, configure_needs: str = "0") -> "DbgapiRange":
        """The bounds of the first recipe of this major version, which need not be the one being built."""
        major = version_key(gdb_version)[0]
        candidates = (*own, *map(load_recipe, recipe_names()))
        bounds = [each.dbgapi for each in candidates if version_key(each.version)[0] == major]
        at_least = next((each.at_least for each in bounds if each.at_least), "0")
        below = next((each.below for each in bounds if each.below), None)
        return cls(gdb_version, max(at_least, configure_needs, key=version_key), below)

    def admits(self, version: str) -> bool:
        too_new = self.below is not None and version_key(version) >= version_key(self.below)
        return version_key(version) >= version_key(self.at_least) and not too_new

    def check(self, version: str, provider: str) -> None:
        """Refuse the amd-dbgapi of `provider`, a suite or a source, unless it fits."""
        if self.admits(version):
            return
        too_old = version_key(version) < version_key(self.at_least)
        need = f"{self.at_least} or later" if too_old else f"older than {self.below}"
        if fitting := [name for name in dbgapi_names() if self.admits(load_dbgapi(name).version)]:
            oldest = fitting[0]  # The likeliest to build on a stable suite.
            hint = f'set dbgapi.source = "{oldest}" in the recipe to build it, or pass --dbgapi {oldest}'
        else:
            hint = "use a suite's own library: --dbgapi suite, with --suite trixie (0.70) or sid (0.77)"
        raise BadInput(
            f"GDB {self.gdb_version} needs amd-dbgapi {need}, and {provider} has {version}", hint=hint
        )
