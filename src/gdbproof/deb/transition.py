"""A library transition: some source packages, and only what they need, taken from another suite."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from debian.deb822 import Deb822, PkgRelation
from debian.debian_support import Version

from gdbproof.deb.source import PACKAGE_NAME
from gdbproof.deb.suite import Suite, open_suite, source_of
from gdbproof.errors import BadInput
from gdbproof.platform import Platform
from gdbproof.support.debfile import DEPENDS, relations
from gdbproof.workspace import Workspace

_DOWNLOADS = "/tmp/binaries"
_OPERATORS = {"<<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">>": operator.gt}


@dataclass(frozen=True)
class Pins:
    suite: str
    sources: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Pins":
        """SUITE=src:NAME,src:NAME, as autopkgtest's --pin-packages has it. "src:" may be left out."""
        suite, _, names = text.partition("=")
        sources = tuple(name.strip().removeprefix("src:") for name in names.split(","))
        if not re.fullmatch("[a-z][a-z0-9-]*", suite) or not all(
            re.fullmatch(PACKAGE_NAME, each) for each in sources
        ):
            raise BadInput(
                f'--pin-packages "{text}" does not name a suite and its source packages',
                hint="write: experimental=src:rocdbgapi,src:rocm-llvm",
            )
        return cls(suite, sources)


@dataclass(frozen=True)
class Transition:
    suite: str
    sources: dict[str, str]
    """The version of each source package that is taken: those that were named, then those that they need."""
    dropped: list[str]
    """The binary packages that these no longer build, as after a change of soname."""


def fetch_transition(workspace: Workspace, platform: Platform, pins: Pins) -> tuple[Transition, Path]:
    """The transition into `platform`, and the cache's folder with its binary packages."""
    with open_suite(workspace, platform) as suite:
        other = suite.other(pins.suite)
        binaries = with_what_they_need(suite, other, pins.sources)
        names = {each["Package"] for each in binaries}
        sources = {source_of(each): each["Version"] for each in binaries}
        dropped = {each["Package"] for source in sources for each in suite.binaries_of(source)} - names

        def download(entry: Path) -> None:
            other.run("install", "--directory", "--owner=_apt", _DOWNLOADS)
            other.run("apt-get", *other.options, "download", *sorted(names), cwd=_DOWNLOADS)
            for name in other.machine.run(["ls", _DOWNLOADS]).output.split():
                other.machine.get(f"{_DOWNLOADS}/{name}", entry / name)

        inputs = {each["Package"]: each["SHA256"] for each in binaries}
        folder = workspace.cache.get("transition", f"packages from {pins.suite}", inputs, download)
    return Transition(pins.suite, sources, sorted(dropped)), folder


def with_what_they_need(suite: Suite, other: Suite, sources: Sequence[str]) -> list[Deb822]:
    """The binaries of these sources in `other`, and of each source there that they need and `suite` lacks."""
    wanted, binaries = list(sources), []
    for source in wanted:  # The list grows.
        own = other.binaries_of(source)
        _require_newer(suite, other, source, own)
        binaries += own
        for relation in sorted({each for binary in own for each in relations(binary, *DEPENDS)}):
            if not any(_meeting(suite, relation)):
                needed = next(map(source_of, _meeting(other, relation)), None)
                wanted += [needed] if needed and needed not in wanted else []
    return binaries


def _require_newer(suite: Suite, other: Suite, source: str, binaries: Sequence[Deb822]) -> None:
    """apt would otherwise keep the suite's own, and the comparison would show nothing."""
    here, there = suite.platform.suite, other.platform.suite
    if not binaries:
        hint = "name source packages, such as rocdbgapi, and not binary ones"
        raise BadInput(f"{there} has no binary package of the source package {source}", hint=hint)
    for binary in binaries:
        version = suite.binary_version(binary["Package"])
        if version and Version(version) >= Version(binary["Version"]):
            problem = f"{here} has {binary['Package']} {version}, and {there} has nothing newer"
            raise BadInput(problem, hint=f"leave {source} out, or name another suite")


def _meeting(suite: Suite, relation: str) -> Iterator[Deb822]:
    """The suite's packages that meet the relation."""
    for alternative in PkgRelation.parse_relations(relation)[0]:
        bound = alternative["version"]
        for record in suite.records("show", "--", alternative["name"]):
            if not bound or _OPERATORS.get(bound[0], operator.ge)(
                Version(record["Version"]), Version(bound[1])
            ):
                yield record
