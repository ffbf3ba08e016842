"""The known causes of failure, read from causes.toml."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

import msgspec

from gdbproof.results import Effect, Finding

_GRAVEST_FIRST: tuple[Effect, ...] = ("fatal", "degrades", "harmless")


class Cause(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    area: str
    effect: Effect
    summary: str
    remedy: str
    forms: tuple[str, ...] = ()
    """The messages that show it in a log. A cause with none is found by doctor or inspect."""
    explains: tuple[str, ...] = ()
    """The causes that can be mere symptoms of this one."""
    clues: tuple[str, ...] = ()
    """Lines that a healthy log can have too. They show this cause only beside one of its symptoms."""


class Catalogue(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    signs_of_failure: tuple[str, ...]
    causes: Mapping[str, Cause]


@cache
def catalogue() -> Catalogue:
    return msgspec.toml.decode(files(__package__).joinpath("causes.toml").read_bytes(), type=Catalogue)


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
    """The gravest first, then the earliest; but a cause always comes before its symptoms."""
    waiting = sorted(findings, key=lambda each: (_GRAVEST_FIRST.index(each.effect), each.line_number or 0))
    ordered = []

    def place(symptom: Finding) -> None:
        waiting.remove(symptom)
        while root := next((each for each in waiting if leads_to(each.cause, symptom.cause)), None):
            place(root)
        ordered.append(symptom)

    while waiting:
        place(waiting[0])
    return ordered


def leads_to(cause_id: str, symptom_id: str) -> bool:
    symptoms = catalogue().causes[cause_id].explains
    return symptom_id in symptoms or any(leads_to(each, symptom_id) for each in symptoms)
