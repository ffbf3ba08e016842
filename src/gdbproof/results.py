"""What a run found, as data. The summary, the report files and the exit code all come from this."""

import re
from collections.abc import Sequence
from typing import Any, Literal, get_args

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from gdbproof.errors import ExitCode, GdbproofError
from gdbproof.provenance import Provenance

# Only stored reports have the level "rehearsal".
Level = Literal["package", "binary", "code-object", "host", "rehearsal", "gpu"]
Status = Literal["passed", "failed", "skipped", "known-limit", "known-fault", "accepted", "error"]
Effect = Literal["fatal", "degrades", "harmless"]
Outcome = Literal["passed", "built", "failed", "incomplete", "error", "interrupted"]
Verdict = Literal["passed", "failed"]
GpuKind = Literal["hardware", "simulator", "launcher", "stand-in", "none"]
GpuUse = Literal["hardware", "emulated", "none"]

LEVELS: tuple[Level, ...] = get_args(Level)
_DECIDED = ("outcome", "verdict", "exit_code", "gpu")


class Finding(Struct, frozen=True, kw_only=True):
    """A known cause, with the line that shows it and its cure."""

    cause: str
    effect: Effect
    line: str
    remedy: str
    summary: str = ""
    line_number: int | None = None


class Check(Struct, frozen=True, kw_only=True):
    """`failed` blames the GDB; `error` means that the check could not judge it."""

    id: str
    level: Level
    status: Status
    reason: str = ""
    seconds: float = 0.0
    detail: str = ""
    """The diff or the output behind the reason."""
    transcript: str | None = None
    """The check's whole session, as a path from the report's folder."""
    reproducer: str | None = None
    """The script that shows its failure again, likewise."""
    findings: tuple[Finding, ...] = ()
    attempts: int = 1
    results: dict[str, str] = field(default_factory=dict)
    """For a DejaGnu test, each single result by its name: PASS, FAIL, XFAIL, UNRESOLVED and so on."""


class Failure(Struct, frozen=True, kw_only=True):
    """Why a run ended early, or did not show what it was asked to."""

    exit_code: int = int(ExitCode.NOT_READY)
    message: str
    hint: str
    log: str | None = None
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, error: GdbproofError) -> "Failure":
        log = str(error.log) if error.log else None
        causes = [error.cause] if error.cause else []
        findings = tuple(
            Finding(cause=each, effect="fatal", line=error.message, remedy=error.hint) for each in causes
        )
        return cls(
            exit_code=int(error.exit_code), message=error.message, hint=error.hint, log=log, findings=findings
        )

    @property
    def further_findings(self) -> list[Finding]:
        """Those that say more than the message and the hint."""
        return [finding for finding in self.findings if finding.remedy != self.hint]


class Report(Struct, frozen=True, kw_only=True):
    schema: Literal[1] = 1
    name: str
    outcome: Outcome
    verdict: Verdict
    """`passed` for that outcome, and `failed` for every other."""
    exit_code: int
    gpu: GpuUse = "none"
    gpu_kind: GpuKind = "none"
    """`gpu`, with the kinds of `emulated` told apart."""
    gpu_architectures: tuple[str, ...] = ()
    """The architectures of the GPUs that the gpu level ran on."""
    debuggable_architectures: tuple[str, ...] = ()
    """Those that the GDB and its amd-dbgapi both know."""
    gdb_version: str | None = None
    created: str = ""
    checks: tuple[Check, ...] = ()
    provenance: Provenance = Provenance()
    artifacts: tuple[str, ...] = ()
    """What the run built, as paths from the report's folder."""
    error: Failure | None = None
    command: str = ""
    """The command line of the run."""


def is_named(check_id: str, name: str) -> bool:
    """Whether the name is this id, with or without its GDB's label and its [VALUE]."""
    unlabelled = re.sub(r"^[^/]*:", "", check_id)
    return name in (check_id, unlabelled, check_id.partition("[")[0], unlabelled.partition("[")[0])


def accepted(check: Check, names: Sequence[str]) -> Check:
    """The check as --accept leaves it. An error says nothing about GDB, so it cannot be accepted."""
    if check.status == "failed" and any(is_named(check.id, name) for name in names):
        return replace(check, status="accepted")
    return check


def decide(checks: Sequence[Check], error: Failure | None, *, verified: bool) -> tuple[Outcome, ExitCode]:
    """The one policy that turns a run's facts into its outcome. `verified` says that a GDB was checked."""
    statuses = {check.status for check in checks}
    ending = ExitCode(error.exit_code) if error else None
    if ending == ExitCode.INTERRUPTED:
        return "interrupted", ending
    if "failed" in statuses or ending == ExitCode.FAILED:
        return "failed", ExitCode.FAILED
    if ending and ending != ExitCode.INCOMPLETE:
        return "error", ending
    if "error" in statuses:
        return "error", ExitCode.NOT_READY
    if not (verified or ending):
        return "built", ExitCode.PASSED
    if ending or not any(check.status == "passed" and check.level != "package" for check in checks):
        return "incomplete", ExitCode.INCOMPLETE
    return "passed", ExitCode.PASSED


def verdict_of(exit_code: int) -> Verdict:
    """The verdict of a comparison or a matrix, which has no outcome."""
    return "passed" if exit_code == ExitCode.PASSED else "failed"


def make_report(
    name: str,
    *,
    checks: Sequence[Check] = (),
    error: Failure | None = None,
    verified: bool = False,
    gpu_kind: GpuKind = "none",
    **facts: Any,
) -> Report:
    outcome, exit_code = decide(checks, error, verified=verified)
    return Report(
        name=name,
        outcome=outcome,
        verdict="passed" if outcome == "passed" else "failed",
        exit_code=int(exit_code),
        gpu=gpu_kind if gpu_kind == "hardware" or gpu_kind == "none" else "emulated",
        gpu_kind=gpu_kind,
        checks=tuple(checks),
        error=error,
        **facts,
    )


def with_checks(report: Report, checks: Sequence[Check]) -> Report:
    """The report with a longer list of checks, decided anew."""
    facts = {key: value for key, value in asdict(report).items() if key not in _DECIDED}
    facts["checks"] = checks
    return make_report(**facts, verified=report.outcome != "built")
