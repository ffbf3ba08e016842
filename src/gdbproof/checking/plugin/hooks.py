"""The pytest plugin behind checks/: which checks run, on which GDB, and what is expected of each."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import pytest
from msgspec import json
from msgspec.structs import replace

from gdbproof.checking.options import matches
from gdbproof.checking.plugin.fixtures import CHECK_ID, KNOWN, SESSION, level_of, parameters_of
from gdbproof.checking.plugin.limits import known_failures
from gdbproof.checking.plugin.records import record_of
from gdbproof.checking.plugin.scripts import ScriptCheck, all_scripts
from gdbproof.checking.scenario import scenarios_of
from gdbproof.checking.session import CheckRecord, Session, records_file, wait_for_session
from gdbproof.gpu.gdb_info import Feature
from gdbproof.gpu.provider import GpuDevice
from gdbproof.gpu.topology import Gpu
from gdbproof.results import LEVELS, Level
from gdbproof.testbed.targets import InstalledGdb

pytest_plugins = ["gdbproof.checking.plugin.fixtures"]

_ORDER = pytest.StashKey[int]()
_SECONDS = pytest.StashKey[float]()
_FEATURES = {*get_args(Feature)}
_NAMING_PARAMETERS = ("scenario", "script_check")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--session", type=Path, required=True, help="the file that gdbproof wrote for this run")


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Recorder(records_file(config.option.session)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    if not (ours := wait_for_session(session.config.option.session)):
        pytest.exit("gdbproof has ended")
    session.config.stash[SESSION] = ours


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    session = metafunc.config.stash[SESSION]
    metafunc.parametrize("installed_gdb", session.gdbs, ids=[""] * len(session.gdbs), scope="session")
    for name, cases in _CASES.items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, list(cases(session)))


def _case(value: object, level: Level, *, unconfirmed: bool = False) -> Any:
    marks = [pytest.mark.level(level), *([pytest.mark.unconfirmed] if unconfirmed else [])]
    return pytest.param(value, id=str(value), marks=marks)


def _scenarios(session: Session) -> Iterator[Any]:
    return (_case(each, each.level, unconfirmed=each.unconfirmed) for each in scenarios_of(session))


def _script_checks(session: Session) -> Iterator[Any]:
    gpus = [Gpu(node, device.arch) for node, device in enumerate(session.gpu.devices)]
    offered = {
        "several-gpus": len(gpus) > 1,
        "several-processes": bool(gpus) and not any(gpu.single_debugger for gpu in gpus),
    }
    for script in all_scripts():
        if all(offered[each] for each in script.only if each not in _FEATURES):
            for name in script.checks:
                yield _case(ScriptCheck(script, name), script.level, unconfirmed=not script.confirmed)


def _dejagnu_tests(session: Session) -> Iterator[Any]:
    return (_case(test, "gpu" if test.needs_gpu else "host") for test in session.dejagnu)


_CASES = {"scenario": _scenarios, "script_check": _script_checks, "dejagnu_test": _dejagnu_tests}


def _is_placeholder(item: pytest.Item) -> bool:
    """pytest collects one skipped item for a test with no cases. No check has that marker itself."""
    return item.get_closest_marker("skip") is not None


def _installed_gdb(item: pytest.Item) -> InstalledGdb:
    installed_gdb = parameters_of(item)["installed_gdb"]
    assert isinstance(installed_gdb, InstalledGdb)
    return installed_gdb


def _name(item: pytest.Item) -> str:
    """LEVEL/NAME, where NAME is that of the scenario, the script's check or the test function."""
    assert isinstance(item, pytest.Function)
    names = (str(value) for name, value in parameters_of(item).items() if name in _NAMING_PARAMETERS)
    return f"{level_of(item)}/{next(names, item.originalname.removeprefix('test_').replace('_', '-'))}"


def _unlabelled_id(item: pytest.Item) -> str:
    """LEVEL/NAME[VALUE]."""
    values = (
        value
        for name, value in parameters_of(item).items()
        if name not in ("installed_gdb", *_NAMING_PARAMETERS)
    )
    return _name(item) + "".join(f"[{value}]" for value in values)


def _is_wanted(item: pytest.Item, session: Session) -> bool:
    check_id = item.stash[CHECK_ID]
    if session.only is not None:
        return check_id in session.only
    if session.keyword and not matches(session.keyword, check_id):
        return False
    if not _installed_gdb(item).expected and level_of(item) != "host":
        return False
    check = parameters_of(item).get("script_check")
    only = check.script.only if isinstance(check, ScriptCheck) else []
    needed = {*only, *(mark.args[0] for mark in item.iter_markers("only"))} & _FEATURES
    if not needed.issubset(_installed_gdb(item).info.features):
        return False
    # A host scenario alone would pass on a GDB without the feature, so the binary level stays.
    asked_for = parameters_of(item).keys() & {"scenario", "dejagnu_test"}
    return not session.scenarios or level_of(item) == "binary" or bool(asked_for)


def _gpus(item: pytest.Item, session: Session) -> Sequence[GpuDevice]:
    architecture = parameters_of(item).get("architecture")
    return [GpuDevice(str(architecture))] if architecture else session.gpu.devices


def _worker_group(item: pytest.Item, session: Session) -> str | None:
    """The checks of a group run one after another, in one process."""
    # Most GPUs allow one debugger at a time. The simulator gives each command a GPU of its own.
    if level_of(item) == "gpu" and session.gpu.kind != "simulator":
        return "gpu"
    check = parameters_of(item).get("script_check")
    return f"{check.script.level}-{check.script.path.stem}" if isinstance(check, ScriptCheck) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    session = config.stash[SESSION]
    items[:] = [item for item in items if not _is_placeholder(item)]
    items.sort(key=lambda item: (session.gdbs.index(_installed_gdb(item)), LEVELS.index(level_of(item))))
    for order, item in enumerate(items):
        item.stash[_ORDER] = order
        gdb, check_id = _installed_gdb(item), _unlabelled_id(item)
        item.stash[CHECK_ID] = f"{gdb.label}:{check_id}" if gdb.label else check_id
        item.stash[KNOWN] = known_failures(check_id, gdb.info, _gpus(item, session))
        if group := _worker_group(item, session):
            item.add_marker(pytest.mark.xdist_group(group))
    items[:] = [item for item in items if _is_wanted(item, session)]
    if not session.fail_fast:  # With the short checks last, the workers end together.
        items.sort(key=lambda item: level_of(item) != "gpu")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    seconds = item.stash[_SECONDS] = item.stash.get(_SECONDS, 0.0) + report.duration
    if report.when == "call" or (report.when == "setup" and not report.passed):
        error = call.excinfo.value if call.excinfo else None
        record = record_of(item, item.stash[_ORDER], report, error, seconds)
        if scenario := parameters_of(item).get("scenario"):
            record = replace(record, scenario=str(scenario))
        if record.check.status not in ("passed", "failed", "error"):  # The rest must not trip --fail-fast.
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, record.check.reason)
        # A report's properties are what reaches the main process from a worker.
        report.user_properties.append(("record", json.encode(record).decode()))
    return report


class _Recorder:
    """Runs in the main pytest process: keeps each record, and prints it as progress."""

    def __init__(self, records: Path) -> None:
        self._records = records

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if str(report.when) == "???":  # xdist's report of a worker that died, and the result with it.
            pytest.exit(str(report.longrepr), returncode=pytest.ExitCode.INTERNAL_ERROR)
        for line in (str(value) for name, value in report.user_properties if name == "record"):
            with self._records.open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")
            check = json.decode(line, type=CheckRecord).check
            print(f"{check.id}: {check.status}", flush=True)

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str]:
        return report.outcome if report.when == "call" or not report.passed else "", "", ""
