"""What a report says, in words. The terminal, the plain text and the page all take their words from here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from gdbproof.errors import ExitCode
from gdbproof.report.characters import clipped
from gdbproof.results import LEVELS, Check, Finding, Level, Report, Status

Tone = Literal["good", "bad", "unsure"]

MOST_COLUMNS = 300
MOST_ENTRIES = 30
STATUSES: tuple[Status, ...] = get_args(Status)
BROKEN: tuple[Status, ...] = ("failed", "error")
TONES: dict[Status, Tone] = {
    "passed": "good",
    "failed": "bad",
    "error": "bad",
    "skipped": "unsure",
    "known-limit": "unsure",
}
CLAIMS: dict[Level, str] = {
    "binary": "GDB has AMD GPU support built in",
    "code-object": "GDB reads and disassembles GPU code",
    "host": "GDB debugs programs on the CPU",
    "rehearsal": "the GPU scenarios work with the CPU standing in",
    "gpu": "GDB debugs a kernel on a real GPU",
}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def tally(checks: Iterable[Check]) -> str:
    """For example "3 passed, 1 skipped"."""
    counts = Counter(check.status for check in checks)
    return ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts[status]) or "no checks"


def tone_of(checks: Iterable[Check]) -> Tone:
    tones = {TONES[check.status] for check in checks}
    return "bad" if "bad" in tones else "good" if "good" in tones else "unsure"


class Fact(NamedTuple):
    """One row of the provenance."""

    name: str
    text: str
    entries: str = ""
    """A long list, such as the installed packages, which only the page has room for."""


@dataclass(frozen=True)
class Group:
    """Checks that ended the same way for the same reason."""

    status: Status
    reason: str
    checks: list[Check]

    @property
    def findings(self) -> list[Finding]:
        by_cause: dict[str, Finding] = {}
        for check in self.checks:
            for finding in check.findings:
                by_cause.setdefault(finding.cause, finding)
        return list(by_cause.values())


@dataclass(frozen=True)
class Summary:
    report: Report

    @cached_property
    def by_level(self) -> dict[Level, list[Check]]:
        return {level: [check for check in self.report.checks if check.level == level] for level in LEVELS}

    def groups(self, *statuses: Status) -> list[Group]:
        """In the order of the statuses given, then of the levels: an early failure explains later ones."""
        groups: dict[tuple[Status, str], Group] = {}
        for status in statuses:
            for checks in self.by_level.values():
                for check in checks:
                    if check.status == status:
                        reason = check.reason.strip() or "no reason was given"
                        groups.setdefault((status, reason), Group(status, reason, [])).checks.append(check)
        return list(groups.values())

    @cached_property
    def failures(self) -> list[Group]:
        return self.groups(*BROKEN)

    @cached_property
    def omissions(self) -> list[Group]:
        return self.groups("known-limit", "skipped")

    @property
    def remarks(self) -> list[Group]:
        """Passes that have something to show, such as the change to a golden."""
        return [group for group in self.groups("passed") if all(check.detail for check in group.checks)]

    @property
    def retried(self) -> list[Check]:
        return [check for check in self.report.checks if check.attempts > 1]

    @cached_property
    def verdict(self) -> str:
        """The report's verdict, with the kinds of "failed" told apart."""
        report = self.report
        if report.exit_code == ExitCode.INTERRUPTED:
            return "interrupted"
        if any(group.status == "failed" for group in self.failures):
            return "failed"
        if report.error or self.failures:
            return "error"
        if report.exit_code == ExitCode.PASSED and not report.checks:
            return "built, not verified"
        if tone_of(report.checks) != "good":
            return "nothing checked"
        return report.verdict if report.exit_code == ExitCode.PASSED else "failed"

    @property
    def tone(self) -> Tone:
        tones: dict[str, Tone] = {"passed": "good", "built, not verified": "unsure"}
        return tones.get(self.verdict, "bad")

    @property
    def subject(self) -> str:
        version = self.report.gdb_version
        return f"{self.report.name} (GDB {version})" if version else self.report.name

    @property
    def gpu_use(self) -> str:
        architectures = ", ".join(self.report.gpu_architectures) or "a GPU"
        return {
            "hardware": f"on {architectures}",
            "emulated": f"on an emulator of {architectures}",
            "none": "with no GPU",
        }[self.report.gpu]

    @property
    def headline(self) -> str:
        """The one line that matters most: the root cause, if there is one."""
        report = self.report
        if report.error and self.verdict != "failed":
            return clipped(" ".join(report.error.message.splitlines()[:2]), MOST_COLUMNS)
        if self.failures:
            return clipped(self.failures[0].reason.splitlines()[0], MOST_COLUMNS)
        if self.verdict == "built, not verified":
            return f"{self.subject}: built, not verified"
        if self.verdict == "nothing checked":
            return f"no check ran to a result, so nothing was shown about {self.subject}"
        return f"{self.subject} {self.verdict} {self.gpu_use}: {tally(report.checks)}"

    @property
    def shown(self) -> list[str]:
        levels = (level for level in LEVELS if not self._doubt(level))
        return [f"that {CLAIMS[level]}: {tally(self.by_level[level])}" for level in levels]

    @property
    def not_shown(self) -> list[str]:
        return [f"that {CLAIMS[level]}: {doubt}" for level in LEVELS if (doubt := self._doubt(level))]

    def _doubt(self, level: Level) -> str | None:
        """Why the level's claim does not stand."""
        checks = self.by_level[level]
        if tone_of(checks) == "bad":
            return (
                f"{counted(sum(check.status in BROKEN for check in checks), f'{level} check')} did not pass"
            )
        if level == "gpu" and self.report.gpu == "emulated":
            return "an emulator is not hardware"
        if level == "gpu" and self.report.gpu == "none":
            rehearsed = any(check.status == "passed" for check in self.by_level["rehearsal"])
            return "nothing ran on one" + (", and a rehearsal is not a GPU pass" if rehearsed else "")
        if tone_of(checks) != "good":
            return f"no {level} check {'passed' if checks else 'ran'}"
        return None

    @property
    def provenance(self) -> list[Fact]:
        return [row for name, value in self.report.provenance.items() for row in _flattened(name, value)]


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
