"""Turning pytest's report of a check into its result."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from gdbproof.causes.catalogue import finding
from gdbproof.checking import dejagnu
from gdbproof.checking.plugin.blame import findings_in, machines_fault
from gdbproof.checking.plugin.fixtures import (
    CHECK_ID,
    DEJAGNU_RUN,
    FAULTY_GPU,
    KNOWN,
    MEMORY_AT_START,
    SESSION,
    WORKDIR,
    MissingFromTestbed,
    level_of,
    parameters_of,
)
from gdbproof.checking.plugin.gdb import GdbCrash
from gdbproof.checking.plugin.limits import Failures, judge_failure, remark_on_pass
from gdbproof.checking.plugin.reproducer import file_name, write_reproducer
from gdbproof.checking.plugin.workdir import Workdir
from gdbproof.checking.session import CheckRecord, Session
from gdbproof.errors import GdbproofError, NotReady
from gdbproof.gpu import health
from gdbproof.results import Check, Failure, Status, accepted
from gdbproof.support import secrets
from gdbproof.support.outputs import Outputs

DETAIL_LINES = 60
REASON_LENGTH = 500
_WENT_WRONG = ("failed", "error")
_UNCONFIRMED = "no hardware has confirmed this expectation, so it may be the check that is wrong"


def record_of(
    item: pytest.Item, order: int, report: pytest.TestReport, error: BaseException | None, seconds: float
) -> CheckRecord:
    session, level = item.config.stash[SESSION], level_of(item)
    secrets.learn_variables(session.env)
    workdir, dejagnu_run = item.stash.get(WORKDIR, None), item.stash.get(DEJAGNU_RUN, None)
    transcript = workdir.transcript if workdir else ""
    on_gpu = level == "gpu" and bool(transcript)

    status, text = _status(report, error)
    causes: list[str] = []
    if status == "passed":
        text = "\n".join(filter(None, [remark_on_pass(item.stash[KNOWN]), workdir.remark if workdir else ""]))
    elif status == "failed":
        failures = error.each if isinstance(error, Failures) else [text]
        status, text, causes = judge_failure(item.stash[KNOWN], text, failures)
    if status in _WENT_WRONG and workdir and (fault := _testbeds_fault(item, workdir, error, text)):
        error, status, text, causes = fault, "error", fault.message, []
    # The simulator is what the expectations were confirmed on.
    doubtful = on_gpu and session.gpu.kind != "simulator" and item.get_closest_marker("unconfirmed")
    if status == "failed" and doubtful and not isinstance(error, GdbCrash):
        text = re.sub(r"(?m)$", f" ({_UNCONFIRMED})", text, count=1)

    reason, _, detail = text.partition("\n")
    evidence = (workdir.evidence or transcript) if workdir and status in _WENT_WRONG else ""
    findings = [finding(cause, reason) for cause in causes]
    if workdir and evidence and not isinstance(error, GdbproofError):
        findings = findings_in(evidence, reason, workdir.provoked, findings)
    check = Check(
        id=item.stash[CHECK_ID],
        level=level,
        status=status,
        reason=reason[:REASON_LENGTH] or ("" if status == "passed" else "the check gave no reason"),
        seconds=round(seconds, 2),
        detail=_clipped(detail or evidence),
        transcript=_save_transcript(session, item.stash[CHECK_ID], transcript) if transcript else None,
        findings=tuple(findings),
        results=dejagnu.Results.read(dejagnu_run.summary).by_name if dejagnu_run else {},
    )
    if status in ("failed", "known-fault"):
        reproducer = write_reproducer(check, error, workdir, session, parameters_of(item))
        check = replace(check, reproducer=reproducer)
    return CheckRecord(
        order,
        accepted(check, session.accept),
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


def _testbeds_fault(
    item: pytest.Item, workdir: Workdir, error: BaseException | None, text: str
) -> NotReady | None:
    """Why a check that went wrong says nothing about GDB."""
    stash, machine, session, level = item.config.stash, workdir.machine, workdir.session, level_of(item)
    traced = level in ("host", "gpu") and bool(workdir.transcript)
    try:
        fault = machines_fault(
            machine,
            stash[MEMORY_AT_START],
            error,
            f"{workdir.transcript}\n{text}",
            workdir.provoked,
            traced=traced,
        )
        # The simulator starts afresh for each command, so only another GPU can stay faulty.
        used_gpu = traced and level == "gpu" and session.gpu.kind != "simulator"
        if fault or not used_gpu or isinstance(error, GdbproofError):
            return fault
        if gpu_fault := health.gpu_fault(machine, session.folder, session.gpu, session.env):
            stash[FAULTY_GPU] = NotReady(gpu_fault, hint="reset the GPU, then run `gdbproof doctor`")
    except NotReady as dead_engine:
        stash[FAULTY_GPU] = dead_engine
    return stash.get(FAULTY_GPU, None)


def _clipped(text: str) -> str:
    lines = [line[:300] for line in text.strip("\n").splitlines()]
    if len(lines) > DETAIL_LINES:
        lines[DETAIL_LINES // 2 : -DETAIL_LINES // 2] = [f"[{len(lines) - DETAIL_LINES} lines left out]"]
    return "\n".join(lines)


def _save_transcript(session: Session, check_id: str, transcript: str) -> str:
    attempt = f".attempt-{session.attempt}" if session.attempt > 1 else ""
    path = f"transcripts/{file_name(check_id)}{attempt}.txt"
    Outputs(Path(session.out), force=True).write(path, secrets.mask(transcript))
    return path
