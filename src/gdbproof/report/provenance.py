"""Reading a report's provenance for display. It is free-form JSON, so any key may be absent or odd."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gdbproof.results import Report

MOST_ENTRIES = 30


class Fact(NamedTuple):
    """One row of the provenance."""

    name: str
    text: str
    entries: str = ""
    """A long list, such as the installed packages, which only the HTML page has room for."""


def facts(report: Report) -> list[Fact]:
    command = [Fact("command", report.command)] if report.command else []
    return command + [row for name, value in report.provenance.items() for row in _flattened(name, value)]


def is_simulated(report: Report) -> bool:
    """Whether the gpu level ran on gdbproof's simulator, as opposed to hardware or a user's launcher."""
    gpu = report.provenance.get("gpu")
    return report.gpu == "emulated" and isinstance(gpu, dict) and "simulator" in gpu


def patches(report: Report) -> list[str]:
    """A line for each patch that was applied, then for each that was left out."""
    applied = [f"applied: {patch.get('name')}" for patch in _records(report, "patches")]
    left_out = _records(report, "patches_left_out")
    return applied + [f"left out: {patch.get('name')} ({patch.get('reason')})" for patch in left_out]


def archive_suite(report: Report) -> str | None:
    """The suite, if the GDB is Debian's own from `apt:SUITE`."""
    suite = report.provenance.get("suite")
    return str(suite) if report.name == f"apt-{suite}" else None


def _records(report: Report, key: str) -> list[dict[str, Any]]:
    value = report.provenance.get(key)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list | tuple) else []


def _flattened(name: str, value: Any) -> Iterator[Fact]:
    """Free-form JSON as facts with dotted names; what is empty is left out."""
    if value in (None, "", [], (), {}):
        return
    if not isinstance(value, dict | list | tuple):
        yield Fact(name, str(value))
    elif len(value) > MOST_ENTRIES:
        entries = [f"{key} {value[key]}" for key in value] if isinstance(value, dict) else map(str, value)
        yield Fact(name, f"{len(value)} entries", "\n".join(entries))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}", inner)
    elif any(isinstance(item, dict | list | tuple) for item in value):
        yield from _flattened(name, dict(enumerate(value, start=1)))
    else:
        yield Fact(name, " ".join(map(str, value)))
