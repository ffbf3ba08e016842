import pytest

from gdbproof.report.files import write_reports
from gdbproof.results import Check, Report, judge


@pytest.fixture
def make_report():
    """A report of checks, each a Check or "LEVEL/NAME STATUS [REASON]", judged as a run judges them."""

    def parse(text):
        check_id, status, *reason = text.split(" ", 2)
        return Check(id=check_id, level=check_id.partition("/")[0], status=status, reason="".join(reason))

    def make(*checks, on=None, simulated=None, **fields):
        if simulated:
            on, fields = simulated, {"gpu": "emulated", "provenance": {"gpu": {"simulator": {}}}} | fields
        checks = tuple(parse(check) if isinstance(check, str) else check for check in checks)
        defaults = {"name": "gdb-16", "gdb_version": "16.3", "exit_code": int(judge(checks))}
        fields = defaults | ({"gpu": "hardware", "gpu_architectures": (on,)} if on else {}) | fields
        verdict = "passed" if checks and fields["exit_code"] == 0 else "failed"
        return Report(checks=checks, verdict=verdict, **fields)

    return make


@pytest.fixture
def make_run(make_report, tmp_path):
    """The folder of a run with these checks."""

    def make(folder, *checks, **fields):
        write_reports(make_report(*checks, **fields), tmp_path / folder)
        return tmp_path / folder

    return make
