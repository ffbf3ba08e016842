"""What a run found, as data. The summary, the report files and the exit code all come from this."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from msgspec import Struct, field
from msgspec.structs import asdict

from gdbproof.errors import ExitCode

Level = Literal["binary", "code-object", "host", "rehearsal", "gpu"]
Status = Literal["passed", "failed", "skipped", "known-limit", "error"]
Effect = Literal["fatal", "degrades", "harmless"]
Verdict = Literal["passed", "failed"]
GpuUse = Literal["hardware", "emulated", "none"]

LEVELS: tuple[Level, ...] = get_args(Level)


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
    findings: tuple[Finding, ...] = ()
    attempts: int = 1
    results: dict[str, str] = field(default_factory=dict)
    """For a DejaGnu test, each single result by its name: PASS, FAIL, XFAIL, UNRESOLVED and so on."""

    def __hash__(self) -> int:  # The default one would fail on the dict.
        return hash((self.id, self.status, self.reason))


class Failure(Struct, frozen=True, kw_only=True):
    """Why a run ended before its checks could give a verdict."""

    message: str
    hint: str
    log: str | None = None
    findings: tuple[Finding, ...] = ()


class Report(Struct, frozen=True, kw_only=True):
    schema: Literal[1] = 1
    name: str
    verdict: Verdict
    exit_code: int
    gpu: GpuUse = "none"
    gpu_architectures: tuple[str, ...] = ()
    """The architectures of the GPUs that the gpu level ran on."""
    gdb_version: str | None = None
    created: str = ""
    checks: tuple[Check, ...] = ()
    provenance: dict[str, Any] = field(default_factory=dict)
    artifacts: tuple[str, ...] = ()
    """What the run built, as paths from the report's folder."""
    error: Failure | None = None
    command: str = ""
    """The command line of the run."""


def judge(checks: Sequence[Check]) -> ExitCode:
    """The policy that turns results into a verdict."""
    statuses = {check.status for check in checks}
    if "failed" in statuses:
        return ExitCode.FAILED
    if "error" in statuses:
        return ExitCode.NOT_READY
    return ExitCode.PASSED if "passed" in statuses else ExitCode.NOTHING_CHECKED


def verdict_of(exit_code: int) -> Verdict:
    return "passed" if exit_code == ExitCode.PASSED else "failed"


def make_report(name: str, exit_code: int, *, verified: bool = False, **fields: Any) -> Report:
    """A report with its verdict. Only a run that `verified` a GDB can pass: a build alone shows nothing."""
    verdict = verdict_of(exit_code) if verified else "failed"
    return Report(name=name, verdict=verdict, exit_code=int(exit_code), **fields)


def with_checks(report: Report, checks: Sequence[Check]) -> Report:
    """The report with its checks replaced by a longer list. This never turns a failure into a pass."""
    judged = judge(checks)
    exit_code = judged if judged == ExitCode.FAILED else report.exit_code or judged
    fields: dict[str, Any] = asdict(report) | {"checks": tuple(checks), "exit_code": exit_code}
    return make_report(verified=fields.pop("verdict") == "passed", **fields)
