"""The packaging of a recipe's GDB, from debian/templates/package/."""

import re
from pathlib import Path

from gdbproof.build.plan import Plan, feature_options
from gdbproof.cache import Cache
from gdbproof.deb.templates import packaging_tree, render_dated
from gdbproof.deb.tree import PackagingTree
from gdbproof.errors import BadInput
from gdbproof.sources import Source

_COMPRESSIONS = (".gz", ".bz2", ".xz")


def package_name(recipe_name: str) -> str:
    """gdb-16-amdgpu for gdb-16. It is also the name of the command."""
    name = recipe_name.lower().replace("_", "-")
    return f"{name}-amdgpu" if re.match(r"gdb\b", name) else f"gdb-{name}-amdgpu"


def configure_options(plan: Plan) -> list[str]:
    """Without compilers and their flags: a package takes those from dpkg-buildflags."""
    return [*feature_options(plan.platform), *plan.recipe.configure]


def recipe_tree(cache: Cache, plan: Plan, maintainer: str, revision: str) -> PackagingTree:
    package, dbgapi = package_name(plan.recipe.name), plan.toolchain.dbgapi
    patches = {_patch_name(number, patch.name): patch.content for number, patch in enumerate(plan.patches, 1)}
    files = render_dated(
        cache,
        "package",
        package=package,
        gdbserver=package.replace("gdb", "gdbserver", 1),
        version=f"{_upstream_version(plan)}-{revision}",
        gdb_version=plan.gdb_version,
        source_digest=plan.source.digest,
        distribution=plan.platform.base.suite.replace("sid", "unstable"),
        maintainer=maintainer,
        dbgapi=dbgapi,
        build_depends=sorted({*plan.recipe.build_depends, *(dbgapi.build_depends if dbgapi else ())}),
        configure=configure_options(plan),
        patches=list(patches),
    )
    files[f"{package}.1"] = files.pop("manual.1")
    if patches:
        files |= {f"patches/{name}": content for name, content in patches.items()}
        files["patches/series"] = "".join(f"{name}\n" for name in patches).encode()
    return packaging_tree(cache, files)


def recipe_tarballs(plan: Plan) -> dict[str, Path]:
    """The orig tarballs. A private amd-dbgapi is a second one."""
    stem = f"{package_name(plan.recipe.name)}_{_upstream_version(plan)}.orig"
    tarballs = {f"{stem}.tar{_compression(plan.source)}": plan.source.tarball}
    if library := plan.toolchain.dbgapi_source:
        tarballs[f"{stem}-amd-dbgapi.tar{_compression(library)}"] = library.tarball
    return tarballs


def _upstream_version(plan: Plan) -> str:
    """GDB's version in the characters that dpkg allows, with the commit if it comes from git."""
    version = re.sub(r"[^A-Za-z0-9.+~]", ".", plan.gdb_version.removesuffix("-git"))
    commit = plan.source.origin.get("commit")
    return f"{version}+git{commit[:10]}" if commit else version


def _patch_name(number: int, name: str) -> str:
    """In a series file, a space ends the name and # starts a comment."""
    return f"{number:04}-{re.sub(r'[^A-Za-z0-9._+-]+', '-', name)[:60]}"


def _compression(source: Source) -> str:
    if source.tarball.suffix not in _COMPRESSIONS:
        raise BadInput(
            f"{source.origin['url']} cannot be the tarball of a Debian source package",
            hint=f"give the recipe an origin whose address ends in {', '.join(_COMPRESSIONS)}",
        )
    return source.tarball.suffix
