"""The known causes of failure, read from data/. docs/contributing.md says how to write an entry."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TypeVar

import msgspec

from gdbproof.results import Effect, Finding

_AREA_FILES = ("building", "machine", "containers", "gdb", "faults", "gpu", "programs")
_MOST_SERIOUS_FIRST: tuple[Effect, ...] = ("fatal", "degrades", "harmless")
T = TypeVar("T")


class Cause(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    effect: Effect
    summary: str
    remedy: str
    messages: tuple[str, ...] = ()
    """Each identifies the cause by itself."""
    together: tuple[tuple[str, str], ...] = ()
    """Pairs of messages that show it when a log has both."""
    clues: tuple[str, ...] = ()
    """Messages that a healthy log can have too. They show this cause only beside one of its symptoms."""
    unless: tuple[str, ...] = ()
    """Messages which, later in the log, cancel it."""
    explains: tuple[str, ...] = ()
    """The causes that can be symptoms of this one."""
    general: bool = False
    """It is listed only if no cause that explains it is found."""
    errors: tuple[str, ...] = ()
    """Error lines that this cause accounts for once it is found, but that do not identify it."""


class Area(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    area: str
    causes: Mapping[str, Cause]


class AmbiguousError(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    messages: tuple[str, ...]
    causes: tuple[str, ...]


class ErrorLines(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    failure: tuple[str, ...]
    success: tuple[str, ...]
    ambiguous: tuple[AmbiguousError, ...]


@dataclass(frozen=True)
class Catalogue:
    areas: list[Area]
    causes: Mapping[str, Cause]
    error_lines: ErrorLines


@cache
def catalogue() -> Catalogue:
    areas = [_read(name, Area) for name in _AREA_FILES]
    causes = {cause_id: cause for area in areas for cause_id, cause in area.causes.items()}
    return Catalogue(areas, causes, _read("error-lines", ErrorLines))


def _read(name: str, kind: type[T]) -> T:
    return msgspec.toml.decode(files(__package__).joinpath(f"data/{name}.toml").read_bytes(), type=kind)


def finding(cause_id: str, line: str, line_number: int | None = None) -> Finding:
    cause = catalogue().causes[cause_id]
    return Finding(
        cause=cause_id,
        effect=cause.effect,
        line=line,
        remedy=cause.remedy,
        summary=cause.summary,
        line_number=line_number,
    )


def root_cause_first(findings: Iterable[Finding]) -> list[Finding]:
    """The most serious first, then the earliest; but a cause always comes before its symptoms."""
    waiting = sorted(
        findings, key=lambda each: (_MOST_SERIOUS_FIRST.index(each.effect), each.line_number or 0)
    )
    ordered = []

    def insert(symptom: Finding) -> None:
        waiting.remove(symptom)
        while root := next((each for each in waiting if leads_to(each.cause, symptom.cause)), None):
            insert(root)
        ordered.append(symptom)

    while waiting:
        insert(waiting[0])
    return ordered


def leads_to(cause_id: str, symptom_id: str) -> bool:
    symptoms = catalogue().causes[cause_id].explains
    return symptom_id in symptoms or any(leads_to(each, symptom_id) for each in symptoms)
