"""The text that goes into other packages, from debian/templates/."""

import json
from collections.abc import Mapping
from email.utils import formatdate
from pathlib import Path

import jinja2

from gdbproof.cache import Cache
from gdbproof.deb.tree import PackagingTree, read_tree
from gdbproof.support.files import DATA, sha256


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
    """A packaging's templates, whose changelog has a date."""
    date = changelog_date(cache, render(name, date="", **values))
    return {file: text.encode() for file, text in render(name, date=date, **values).items()}
