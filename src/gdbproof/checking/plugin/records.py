"""Turning pytest's report of a check into its result."""

import re
from collections.abc import Sequence
from pathlib import Path

import pytest

from gdbproof.causes.explain import explain_text
from gdbproof.checking import dejagnu
from gdbproof.checking.plugin.fixtures import (
    CHECK_ID,
    DEJAGNU_RUN,
    LIMITS,
    SESSION,
    SICK_GPU,
    WORKDIR,
    MissingFromTestbed,
    level_of,
)
from gdbproof.checking.plugin.gdb import GdbCrash
from gdbproof.checking.plugin.limits import Limit
from gdbproof.checking.session import CheckRecord, Session
from gdbproof.errors import GdbproofError, NotReady
from gdbproof.gpu import health
from gdbproof.results import Check, Failure, Status
from gdbproof.support import secrets
from gdbproof.support.machine import Machine
from gdbproof.support.outputs import Outputs

DETAIL_LINES = 60
REASON_LENGTH = 500
_NARROW_THE_LIMIT = "If it passes on every such GDB, narrow the limit in checks/known-limits.toml."
_UNCONFIRMED = "no hardware has confirmed this expectation, so it may be the check that is wrong"


def record_of(
    item: pytest.Item, order: int, report: pytest.TestReport, error: BaseException | None, seconds: float
) -> CheckRecord:
    session, level = item.config.stash[SESSION], level_of(item)
    workdir, dejagnu_run = item.stash.get(WORKDIR, None), item.stash.get(DEJAGNU_RUN, None)
    transcript = workdir.transcript if workdir else ""
    on_gpu = level == "gpu" and bool(transcript)

    status, text = _with_limits(item.stash[LIMITS], *_status(report, error))
    if status == "passed" and workdir and workdir.remark:
        text = f"{text}\n{workdir.remark}" if text else workdir.remark
    # The simulator starts afresh for each command, and it is what the expectations were confirmed on.
    if status == "failed" and workdir and on_gpu and session.gpu.kind != "simulator":
        if sickness := _sick_gpu(workdir.machine, session):
            error = item.config.stash[SICK_GPU] = sickness
            status, text = "error", sickness.message
        elif item.get_closest_marker("unconfirmed") and not isinstance(error, GdbCrash):
            text = re.sub(r"(?m)$", f" ({_UNCONFIRMED})", text, count=1)

    reason, _, detail = text.partition("\n")
    went_wrong = status in ("failed", "error")
    evidence = (workdir.evidence or transcript) if workdir and went_wrong else ""
    findings = explain_text(evidence) if evidence else []
    if isinstance(error, GdbCrash) and not any(finding.effect == "fatal" for finding in findings):
        findings = explain_text(reason)
    check = Check(
        id=item.stash[CHECK_ID],
        level=level,
        status=status,
        reason=reason[:REASON_LENGTH] or ("" if status == "passed" else "the check gave no reason"),
        seconds=round(seconds, 2),
        detail=_clipped(detail or evidence),
        transcript=_save_transcript(session, item.stash[CHECK_ID], transcript) if transcript else None,
        findings=tuple(finding for finding in findings if finding.effect != "harmless"),
        results=dejagnu.Results.read(dejagnu_run.summary).by_name if dejagnu_run else {},
    )
    return CheckRecord(
        order,
        check,
        Failure.of(error) if isinstance(error, GdbproofError) else None,
        used_gpu=on_gpu and status in ("passed", "failed"),
        testbed_lacks=isinstance(error, MissingFromTestbed),
        dejagnu=dejagnu_run,
    )


def _status(report: pytest.TestReport, error: BaseException | None) -> tuple[Status, str]:
    """The status, and a text whose first line is the reason."""
    match error:
        case None:
            return "passed", ""
        case MissingFromTestbed():
            return "skipped", str(error)
        case pytest.skip.Exception():
            return "skipped", str(error.msg)
        case pytest.xfail.Exception():
            return "known-limit", str(error.msg)
        case pytest.fail.Exception():
            return "failed", str(error.msg)
        case AssertionError():
            # pytest adds its own account of the expression to a check's message, which says little.
            return "failed", re.split(r"\n(?:assert | +\+ +where )", str(error))[0].replace("\n  ", "\n")
        case GdbproofError():
            return "error", error.message
    return "error", f"the check itself broke: {error!r}\n{report.longreprtext}"


def _with_limits(limits: Sequence[Limit], status: Status, text: str) -> tuple[Status, str]:
    """A known limit excuses only the failure that it describes."""
    if status == "passed" and (limit := next((each for each in limits if not each.intermittent), None)):
        return status, f"unexpectedly passes, despite the known limit: {limit.reason}\n{_NARROW_THE_LIMIT}"
    if status == "failed" and (limit := next((each for each in limits if each.excuses(text)), None)):
        return "known-limit", f"{limit.reason}\n{text}"
    return status, text


def _sick_gpu(machine: Machine, session: Session) -> NotReady | None:
    try:
        sickness = health.gpu_fault(machine, session.folder, session.gpu, session.env)
    except NotReady as dead_engine:
        return dead_engine
    return NotReady(sickness, hint="reset the GPU, then run `gdbproof doctor`") if sickness else None


def _clipped(text: str) -> str:
    lines = [line[:300] for line in text.strip("\n").splitlines()]
    if len(lines) > DETAIL_LINES:
        lines[DETAIL_LINES // 2 : -DETAIL_LINES // 2] = [f"[{len(lines) - DETAIL_LINES} lines left out]"]
    return "\n".join(lines)


def _save_transcript(session: Session, check_id: str, transcript: str) -> str:
    attempt = f".attempt-{session.attempt}" if session.attempt > 1 else ""
    name = re.sub(r"[^\w.+-]+", "-", check_id).strip("-")
    path = f"transcripts/{name}{attempt}.txt"
    secrets.learn_variables(session.env)
    Outputs(Path(session.out), force=True).write(path, secrets.mask(transcript))
    return path
