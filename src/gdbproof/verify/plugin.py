"""The pytest plugin behind checks/: which checks run, on which GDB, and what each one's result is."""

import re
from collections.abc import Generator
from pathlib import Path

import msgspec
import pytest

from gdbproof.diagnose.explain import explain_text
from gdbproof.errors import GdbproofError, NotReady
from gdbproof.machine import Machine
from gdbproof.results import LEVELS, Check, Failure, Status
from gdbproof.verify import gpu_health
from gdbproof.verify.fixtures import CHECK_ID, SESSION, WORKBENCH, level_of
from gdbproof.verify.scenario import scenario_runs
from gdbproof.verify.session import Outcome, Session
from gdbproof.verify.targets import Subject

pytest_plugins = ["gdbproof.verify.fixtures"]

DETAIL_LINES = 60
_ORDER = pytest.StashKey[int]()
_UNCONFIRMED = "no hardware has confirmed this expectation, so it may be the check that is wrong"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--session", type=Path, required=True, help="the file that gdbproof wrote for this run")


def pytest_configure(config: pytest.Config) -> None:
    session = config.stash[SESSION] = msgspec.json.decode(config.option.session.read_bytes(), type=Session)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Recorder(Path(session.outcomes)))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    session = metafunc.config.stash[SESSION]
    metafunc.parametrize("subject", session.subjects, ids=[""] * len(session.subjects))
    if "scenario" in metafunc.fixturenames:
        runs = [
            pytest.param(
                scenario,
                id=scenario.name,
                marks=[
                    pytest.mark.level(level),
                    *[pytest.mark.unconfirmed] * (scenario.unconfirmed and level == "gpu"),
                ],
            )
            for scenario, level in scenario_runs(session)
        ]
        metafunc.parametrize("scenario", runs)


def _parameters(item: pytest.Item) -> dict[str, object]:
    return dict(item.callspec.params) if isinstance(item, pytest.Function) else {}


def _subject(item: pytest.Item) -> Subject:
    subject = _parameters(item)["subject"]
    assert isinstance(subject, Subject)
    return subject


def _check_id(item: pytest.Item) -> str:
    """LEVEL/NAME[VALUE], after the GDB's label if it has one. A scenario's name stands for its test's."""
    assert isinstance(item, pytest.Function)
    values = {name: str(value) for name, value in _parameters(item).items() if name != "subject"}
    name = values.pop("scenario", item.originalname.removeprefix("test_").replace("_", "-"))
    label = _subject(item).label
    return (
        f"{label + ':' if label else ''}{level_of(item)}/{name}{''.join(f'[{v}]' for v in values.values())}"
    )


def _is_wanted(item: pytest.Item, session: Session) -> bool:
    if session.only is not None:
        return item.stash[CHECK_ID] in session.only
    if not _subject(item).expected and level_of(item) != "host":
        return False
    # A rehearsal alone would pass on a GDB without the feature, so the binary level stays.
    return not session.scenarios or level_of(item) == "binary" or "scenario" in _parameters(item)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    session = config.stash[SESSION]
    items.sort(key=lambda item: (session.subjects.index(_subject(item)), LEVELS.index(level_of(item))))
    for order, item in enumerate(items):
        item.stash[_ORDER] = order
        item.stash[CHECK_ID] = _check_id(item)
        item.extra_keyword_matches.add(item.stash[CHECK_ID])
        if level_of(item) == "gpu" and config.pluginmanager.hasplugin("xdist.plugin"):
            item.add_marker(pytest.mark.xdist_group("gpu"))  # One debugger to a GPU.
    items[:] = [item for item in items if _is_wanted(item, session)]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "call" or (report.when == "setup" and not report.passed):
        # A report's properties are what reaches the main process from a worker.
        report.user_properties.append(("outcome", msgspec.json.encode(_outcome(item, call, report)).decode()))
    return report


def _outcome(item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport) -> Outcome:
    session, level = item.config.stash[SESSION], level_of(item)
    workbench = item.stash.get(WORKBENCH, None)
    error = call.excinfo.value if call.excinfo else None
    if workbench and level == "gpu" and report.failed and not isinstance(error, GdbproofError):
        error = _sick_gpu(workbench.machine, session) or error
    status, text = _status(report, error)
    reason, _, detail = text.partition("\n")
    transcript = workbench.transcript if workbench else ""
    if status == "passed" and workbench and workbench.remark:
        reason, _, detail = f"{reason}; {workbench.remark}".removeprefix("; ").partition("\n")
    if status == "failed" and item.get_closest_marker("unconfirmed"):
        reason = f"{reason} ({_UNCONFIRMED})"
    went_wrong = status in ("failed", "error")
    check = Check(
        id=item.stash[CHECK_ID],
        level=level,
        status=status,
        reason=reason[:500],
        seconds=round(report.duration, 2),
        detail=_clipped(detail or (transcript if went_wrong else "")),
        transcript=_save_transcript(session, item.stash[CHECK_ID], transcript) if transcript else None,
        findings=tuple(each for each in explain_text(transcript) if each.effect != "harmless")
        if went_wrong
        else (),
    )
    if not isinstance(error, GdbproofError):
        return Outcome(item.stash[_ORDER], check)
    return Outcome(
        item.stash[_ORDER], check, (error.exit_code, Failure(message=error.message, hint=error.hint))
    )


def _status(report: pytest.TestReport, error: BaseException | None) -> tuple[Status, str]:
    if limit := getattr(report, "wasxfail", "").removeprefix("reason: "):
        return (
            ("passed", f"passes despite a known limit: {limit}") if report.passed else ("known-limit", limit)
        )
    match error:
        case None:
            return "passed", ""
        case pytest.skip.Exception():
            return "skipped", str(error.msg)
        case pytest.fail.Exception():
            return "failed", str(error.msg)
        case AssertionError():
            # What follows a check's own message is pytest's account of the expression; the transcript says more.
            return "failed", str(error).partition("\n")[0] or "an assertion failed"
        case GdbproofError():
            return "error", error.message
    return "error", f"the check itself broke: {error!r}\n{report.longreprtext}"


def _sick_gpu(machine: Machine, session: Session) -> NotReady | None:
    try:
        sickness = gpu_health.sickness(machine, session.folder, session.launcher, session.env)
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
    path = Path(session.out, "transcripts", f"{name}{attempt}.txt")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(transcript, encoding="utf-8")
    return str(path.relative_to(session.out))


class _Recorder:
    """Runs in the main pytest process: keeps each outcome, and prints it as progress."""

    def __init__(self, outcomes: Path) -> None:
        self._outcomes = outcomes

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "???":  # xdist's report of a worker that died; the check's result is lost with it.
            pytest.exit(str(report.longrepr), returncode=pytest.ExitCode.INTERNAL_ERROR)
        for line in (str(value) for name, value in report.user_properties if name == "outcome"):
            with self._outcomes.open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")
            check = msgspec.json.decode(line, type=Outcome).check
            print(f"{check.id}: {check.status}", flush=True)

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str]:
        return report.outcome if report.when == "call" or not report.passed else "", "", ""
