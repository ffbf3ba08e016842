"""The packaging that gdbproof writes from debian/templates/, with its changelog's author and date."""

import json
import os
import re
from collections.abc import Mapping
from email.utils import formatdate, parseaddr
from pathlib import Path

import jinja2

from gdbproof.build.plan import Plan, feature_options
from gdbproof.cache import Cache
from gdbproof.deb.tree import PackagingTree, read_tree
from gdbproof.errors import BadInput
from gdbproof.sources import Source
from gdbproof.support.files import DATA, sha256
from gdbproof.support.machine import LocalMachine

_COMPRESSIONS = (".gz", ".bz2", ".xz")
_MAINTAINER_HINT = "set DEBFULLNAME and DEBEMAIL, or git's user.name and user.email"


def render(name: str, **values: object) -> dict[str, str]:
    """Every file under debian/templates/NAME, by its path from there."""
    folder = DATA / "debian/templates" / name
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return {file: environment.get_template(file).render(values) for file in environment.list_templates()}


def changelog_date(cache: Cache, change: object) -> str:
    """When this change was first made. A new date on every run would make every run a new build."""

    def record(entry: Path) -> None:
        (entry / "date").write_text(formatdate(localtime=True), encoding="ascii")

    inputs = {"change": sha256(json.dumps(change).encode())}
    return (cache.get("date", "date of a changelog entry", inputs, record) / "date").read_text("ascii")


def packaging_tree(cache: Cache, files: Mapping[str, bytes]) -> PackagingTree:
    """A tree in the cache whose debian/ holds these files."""

    def write(entry: Path) -> None:
        for name, content in files.items():
            path = entry / "tree/debian" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o755 if name == "rules" else 0o644)

    inputs = {name: sha256(content) for name, content in files.items()}
    return read_tree(cache.get("debian", "generated packaging", inputs, write) / "tree")


def render_dated(cache: Cache, name: str, **values: object) -> dict[str, bytes]:
    """Render a packaging's templates, with a changelog date that stays the same from run to run."""
    date = changelog_date(cache, render(name, date="", **values))
    return {file: text.encode() for file, text in render(name, date=date, **values).items()}


def package_name(recipe_name: str) -> str:
    """gdb-16-amdgpu for gdb-16. It is also the name of the command."""
    name = recipe_name.lower().replace("_", "-")
    return f"{name}-amdgpu" if re.match(r"gdb\b", name) else f"gdb-{name}-amdgpu"


def configure_options(plan: Plan) -> list[str]:
    """configure's options, without compilers and flags: a package takes those from dpkg-buildflags."""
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
        cpu=plan.platform.cpu,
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


def find_maintainer() -> str:
    """`Name <address>`, from DEBFULLNAME and DEBEMAIL, else from git's configuration."""
    # As for dch, DEBEMAIL may carry the name too.
    address = os.environ.get("DEBEMAIL", "").strip()
    name_in_address, address = parseaddr(address) if "<" in address else ("", address)
    name = os.environ.get("DEBFULLNAME", "").strip() or name_in_address or _git_setting("user.name")
    address = address or _git_setting("user.email")
    if not name or not address:
        raise BadInput(
            f"the maintainer's {'address' if name else 'name'} is not known", hint=_MAINTAINER_HINT
        )
    if not name.isprintable() or "<" in name or ">" in name:
        raise BadInput(f"{name!r} cannot be a maintainer's name in a control file", hint=_MAINTAINER_HINT)
    if not address.isprintable() or not re.fullmatch(r"[^\s<>@]+@[^\s<>@]+", address):
        raise BadInput(f"{address!r} is not a mail address", hint=_MAINTAINER_HINT)
    return f"{name} <{address}>"


def _git_setting(key: str) -> str:
    result = LocalMachine().run(["git", "config", "--get", key])
    return result.output.strip() if result.ok else ""
