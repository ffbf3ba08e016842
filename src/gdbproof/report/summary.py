"""What a report says, in words. The text, JUnit and HTML reports all take them from here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from gdbproof.cards import with_cards
from gdbproof.platform import ROCM_CPUS
from gdbproof.provenance import Provenance
from gdbproof.report.characters import clipped
from gdbproof.results import LEVELS, Check, Finding, Level, Report, Status

Tone = Literal["good", "bad", "unsure"]

MOST_COLUMNS = 300
MOST_ENTRIES = 30
ONLY_HARDWARE = (
    "only hardware can show timing, caches, firmware, the real kernel driver and device passthrough"
)
STATUSES: tuple[Status, ...] = get_args(Status)
BROKEN: tuple[Status, ...] = ("failed", "error")
TOLERATED: tuple[Status, ...] = ("accepted", "known-fault")
TONES: dict[Status, Tone] = {
    "passed": "good",
    "failed": "bad",
    "error": "bad",
    "skipped": "unsure",
    "known-limit": "unsure",
    "known-fault": "unsure",
    "accepted": "unsure",
}
_OPTIONAL_LEVELS = ("package", "rehearsal")
CLAIMS: dict[Level, str] = {
    "package": "the packages are sound",
    "binary": "GDB has AMD GPU support built in",
    "code-object": "GDB reads and disassembles GPU code",
    "host": "GDB debugs programs on the CPU",
    "rehearsal": "the GPU scenarios work with the CPU standing in",
    "gpu": "GDB debugs a kernel on a real GPU",
}
_BUILD_DEPENDS = {"met": "can be met", "unmet": "cannot be met", "unknown": "could not be tried"}
_FEATURE = {
    "on": "the feature would be on",
    "off": "the feature would be off",
    "fails": "configure would fail for lack of amd-dbgapi",
    "unknown": "the rules do not say whether the feature would be on",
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


def reason_of(check: Check) -> str:
    return check.reason.strip() or "no reason was given"


def _root_cause(check: Check) -> Finding | None:
    fatal = (finding for finding in check.findings if finding.effect == "fatal")
    return next(fatal, None) if check.status in BROKEN else None


def _packages_not_shown(about: Provenance) -> Iterator[str]:
    for package in about.empty_packages or ():
        yield f"that {package} works: this build leaves it empty, so it was not checked"
    if about.cross_from and about.cpu not in ROCM_CPUS:
        yield f"that GDB works on {about.cpu}: Debian has no ROCm there, so it was only built"
    cpus: dict[str, list[str]] = {}
    for each in about.other_architectures or ():
        depends = _BUILD_DEPENDS[each.build_depends] + (f" ({each.problem})" if each.problem else "")
        cpus.setdefault(f"Build-Depends {depends}, and {_FEATURE[each.feature]}", []).append(each.cpu)
    for forecast, names in cpus.items():
        yield f"that it builds on {', '.join(names)}, where {forecast}"


class Fact(NamedTuple):
    """One row of the provenance."""

    name: str
    text: str
    entries: str = ""
    """A long list, such as the installed packages, which only the HTML page has room for."""


def _flattened(name: str, value: Any) -> Iterator[Fact]:
    """JSON as rows with dotted names; what is empty is left out."""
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


@dataclass(frozen=True)
class Group:
    """Checks that ended the same way, for one known cause or else for one reason."""

    status: Status
    cause: Finding | None
    checks: list[Check]

    @property
    def reason(self) -> str:
        return reason_of(self.checks[0])

    @property
    def explanation(self) -> str:
        """The known cause that several checks share. A binary check's reason is a cause already."""
        first, cause = self.checks[0], self.cause
        if cause and cause.summary and len(self.checks) > 1 and first.level != "binary":
            return f"{cause.cause}: {cause.summary}"
        return self.reason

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
        """Every level that a verification has, and `package` if the run has any such check."""
        found = {level: [check for check in self.report.checks if check.level == level] for level in LEVELS}
        return {level: checks for level, checks in found.items() if checks or level not in _OPTIONAL_LEVELS}

    def groups(self, *statuses: Status) -> list[Group]:
        """In the order of the statuses given, then of the levels: an early failure explains later ones."""
        # A check may lack the transcript that shows the cause, and still have the same reason as one with it.
        causes = {reason_of(check): cause for check in self.report.checks if (cause := _root_cause(check))}
        groups: dict[tuple[Status, str], Group] = {}
        for status, level in product(statuses, self.by_level):
            for check in self.by_level[level]:
                if check.status == status:
                    cause = _root_cause(check) or (causes.get(reason_of(check)) if status in BROKEN else None)
                    key = (status, f"{cause.cause} {cause.summary}" if cause else reason_of(check))
                    groups.setdefault(key, Group(status, cause, [])).checks.append(check)
        return list(groups.values())

    @cached_property
    def failures(self) -> list[Group]:
        """Within a level, the cause of most failures comes first."""

        def rank(group: Group) -> tuple[int, ...]:
            return BROKEN.index(group.status), LEVELS.index(group.checks[0].level), -len(group.checks)

        return sorted(self.groups(*BROKEN), key=rank)

    @cached_property
    def omissions(self) -> list[Group]:
        return self.groups(*TOLERATED, "known-limit", "skipped")

    @property
    def remarks(self) -> list[Group]:
        """Passes that have something to show, such as the change to a golden."""
        return [group for group in self.groups("passed") if all(check.detail for check in group.checks)]

    @property
    def retried(self) -> list[Check]:
        return [check for check in self.report.checks if check.attempts > 1]

    @property
    def verdict(self) -> str:
        """The outcome, in the summary's words."""
        return "built, not verified" if self.report.outcome == "built" else self.report.outcome

    @property
    def tone(self) -> Tone:
        tones: dict[str, Tone] = {"passed": "good", "built": "unsure"}
        return tones.get(self.report.outcome, "bad")

    @property
    def subject(self) -> str:
        version = self.report.gdb_version
        about = self.report.provenance
        cpu = f" for {about.cpu}" if about.cross_from or self.emulator else ""
        return f"{self.report.name} (GDB {version}{cpu})" if version else self.report.name

    @property
    def emulator(self) -> str | None:
        """What GDB itself ran under, if it is for another CPU."""
        testbed = self.report.provenance.testbed
        return testbed.emulator if testbed else None

    @property
    def gpu_kind(self) -> str:
        return "simulated" if self.report.gpu_kind == "simulator" else self.report.gpu

    @property
    def gpu_use(self) -> str:
        architectures = ", ".join(self.report.gpu_architectures)
        record = self.report.provenance.gpu
        return {
            "hardware": f"on {architectures or 'a GPU'}",
            "simulated": f"on a simulated {architectures or 'GPU'}{record.with_seed if record else ''}",
            "emulated": f"on an emulator of {architectures or 'a GPU'}",
            "none": f"under {self.emulator}, with no GPU" if self.emulator else "with no GPU",
        }[self.gpu_kind]

    @property
    def gpu_caveat(self) -> str:
        """Empty unless the GPU was simulated or emulated."""
        if self.gpu_kind == "emulated":
            return f"an emulator is not hardware, and {ONLY_HARDWARE}"
        return f"the GPU was simulated, and {ONLY_HARDWARE}" if self.gpu_kind == "simulated" else ""

    @property
    def headline(self) -> str:
        """One line that names the GDB and, after a failure, the check and the root cause."""
        report = self.report
        if self.failures and (self.failures[0].status == "failed" or not report.error):
            return self._failure_headline(self.failures[0])
        if report.error:
            return f"{self.subject}: {clipped(' '.join(report.error.message.splitlines()[:2]), MOST_COLUMNS)}"
        if report.outcome == "built":
            return f"{self.subject}: {self.verdict}"
        if report.outcome == "incomplete":
            return f"no check ran to a result, so nothing was shown about {self.subject}"
        return f"{self.subject} {self.verdict} {self.gpu_use}: {tally(report.checks)}"

    def _failure_headline(self, group: Group) -> str:
        """It counts every failure, and gives the cause of the first group's."""
        first = group.checks[0]
        more = sum(check.status == group.status for check in self.report.checks) - 1
        others = f" and {more} more" if more else ""
        verb = "failed" if group.status == "failed" else "could not be judged by"
        where = f" {self.gpu_use}" if first.level == "gpu" and self.report.gpu != "none" else ""
        share = "" if more < len(group.checks) else f"; {len(group.checks)} of the {more + 1}"
        cause = clipped(group.explanation.splitlines()[0], MOST_COLUMNS)
        tolerated = [check for check in self.report.checks if check.status in TOLERATED]
        besides = f" (besides {tally(tolerated)})" if tolerated else ""
        return f"{self.subject} {verb} {first.id}{others}{besides}{where}{share}: {cause}"

    @property
    def next_step(self) -> str:
        """For Debian's own gdb, which the user cannot simply build again."""
        suite = self.report.provenance.suite
        levels = {group.checks[0].level for group in self.failures if group.status == "failed"}
        causes = {finding.cause for group in self.failures for finding in group.findings}
        if self.report.name == f"apt-{suite}" and ("binary" in levels or "frame-without-cfa-rule" in causes):
            return f"this is Debian's own gdb: `gdbproof debdiff {suite}` writes the change to its packaging"
        return ""

    @property
    def cards(self) -> list[str]:
        """The architectures that the GDB can debug, with their cards."""
        return list(map(with_cards, self.report.debuggable_architectures))

    @property
    def patches(self) -> list[str]:
        """A line for each patch that was applied, then for each that was left out."""
        about = self.report.provenance
        applied = [f"applied: {patch.name}" for patch in about.patches or ()]
        return applied + [f"left out: {each.name} ({each.reason})" for each in about.patches_left_out or ()]

    @property
    def facts(self) -> list[Fact]:
        """The command line and the provenance, as rows."""
        values = {"command": self.report.command, **msgspec.to_builtins(self.report.provenance)}
        return [row for name, value in values.items() for row in _flattened(name, value)]

    @property
    def shown(self) -> list[str]:
        claims = {level: CLAIMS[level] for level in self.by_level if not self._doubt(level)}
        if self.gpu_caveat and tone_of(self.by_level["gpu"]) == "good":
            claims["gpu"] = f"GDB debugs a kernel {self.gpu_use}"
        return [f"that {claim}: {tally(self.by_level[level])}" for level, claim in claims.items()]

    @property
    def not_shown(self) -> list[str]:
        doubts = {level: self._doubt(level) for level in self.by_level}
        levels = [f"that {CLAIMS[level]}: {doubt}" for level, doubt in doubts.items() if doubt]
        return levels + list(_packages_not_shown(self.report.provenance))

    def _doubt(self, level: Level) -> str | None:
        """Why the level's claim does not stand."""
        checks = self.by_level[level]
        caveat = self.gpu_caveat if level == "gpu" else ""
        if broken := sum(check.status in BROKEN for check in checks):
            return f"{counted(broken, f'{level} check')} did not pass" + (caveat and f"; {caveat}")
        if self.emulator and level in ("host", "gpu"):
            return (
                f"qemu-user has no ptrace, so this needs a machine whose CPU is {self.report.provenance.cpu}"
            )
        if level == "package" and self.report.provenance.cross_from:
            return "cross-built packages are not installed, and their autopkgtests are not run"
        if level == "gpu" and self.report.gpu == "none":
            return "nothing ran on one"
        if caveat or tone_of(checks) == "good":
            return caveat
        return f"no {level} check {'passed' if checks else 'ran'}"
