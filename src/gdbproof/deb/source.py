"""The Debian source package of a recipe's GDB, from debian/templates/package/."""

import json
import re
from email.utils import formatdate
from pathlib import Path
from typing import Any

from gdbproof.build.plan import FEATURE_OPTIONS, Plan
from gdbproof.cache import Cache
from gdbproof.deb.dpkgbuild import SourceTree
from gdbproof.deb.templates import render
from gdbproof.errors import BadInput
from gdbproof.sources import Source
from gdbproof.support.files import sha256

_COMPRESSIONS = (".gz", ".bz2", ".xz")


def package_name(recipe_name: str) -> str:
    """gdb-16-amdgpu for gdb-16. It is also the name of the command."""
    name = recipe_name.lower().replace("_", "-")
    return f"{name}-amdgpu" if re.match(r"gdb\b", name) else f"gdb-{name}-amdgpu"


def configure_options(plan: Plan) -> list[str]:
    """The plan's, less its compilers and their flags: a package takes those from dpkg-buildflags."""
    return [*FEATURE_OPTIONS, *plan.recipe.configure]


def source_tree(cache: Cache, plan: Plan, maintainer: str, revision: str) -> SourceTree:
    """It is cached, so that the date in its changelog, and with it the packages, stay the same."""
    package, upstream = package_name(plan.recipe.name), _upstream_version(plan)
    patches = {_patch_name(number, patch.name): patch.content for number, patch in enumerate(plan.patches, 1)}
    dbgapi = plan.toolchain.dbgapi
    values: dict[str, Any] = {
        "package": package,
        "gdbserver": package.replace("gdb", "gdbserver", 1),
        "version": f"{upstream}-{revision}",
        "gdb_version": plan.gdb_version,
        "source_digest": plan.source.digest,
        "distribution": plan.toolchain.platform.base.suite.replace("sid", "unstable"),
        "maintainer": maintainer,
        "dbgapi": dbgapi,
        "build_depends": sorted({*plan.recipe.build_depends, *(dbgapi.build_depends if dbgapi else ())}),
        "configure": configure_options(plan),
        "patches": list(patches),
    }

    def write(folder: Path) -> None:
        texts = render("package", date=formatdate(localtime=True), **values)
        files = {name: text.encode() for name, text in texts.items()}
        files[f"{package}.1"] = files.pop("manual.1")
        if patches:
            files |= {f"patches/{name}": content for name, content in patches.items()}
            files["patches/series"] = "".join(f"{name}\n" for name in patches).encode()
        for name, content in files.items():
            path = folder / "tree/debian" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o755 if name == "rules" else 0o644)

    undated = json.dumps(render("package", date="", **values))
    inputs = {"debian": sha256(undated.encode()), "patches": plan.inputs["patches"]}
    folder = cache.get("debian", f"packaging of {package}", inputs, write)
    tarballs = {f"{package}_{upstream}.orig.tar{_compression(plan.source)}": plan.source.tarball}
    if library := plan.toolchain.dbgapi_source:
        tarballs[f"{package}_{upstream}.orig-amd-dbgapi.tar{_compression(library)}"] = library.tarball
    return SourceTree(folder / "tree", tarballs)


def _upstream_version(plan: Plan) -> str:
    """GDB's version in the letters that dpkg allows; one name never stands for two commits."""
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
