"""One line of the doctor's list."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from gdbproof.causes.catalogue import finding
from gdbproof.results import Effect, Finding

State = Literal["ok", "warning", "problem", "unknown"]


@dataclass(frozen=True)
class Item:
    name: str
    state: State
    detail: str
    findings: tuple[Finding, ...] = ()


def ok(name: str, detail: str) -> Item:
    return Item(name, "ok", detail)


def unknown(name: str, why: str = "not in the copy") -> Item:
    return Item(name, "unknown", why)


def with_findings(name: str, detail: str, *findings: Finding) -> Item:
    fatal = any(each.effect == "fatal" for each in findings)
    return Item(name, "problem" if fatal else "warning", detail, findings)


def faulty(name: str, cause: str, line: str, effect: Effect | None = None, remedy: str | None = None) -> Item:
    """An item with a known cause. The doctor may know its effect and cure better than a log can."""
    known = finding(cause, line)
    precise = replace(known, effect=effect or known.effect, remedy=remedy or known.remedy)
    return with_findings(name, line, precise)
