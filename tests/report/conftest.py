import msgspec
import pytest

from gdbproof import results
from gdbproof.provenance import Provenance
from gdbproof.report.files import write_reports
from gdbproof.results import Check
from gdbproof.support.outputs import Outputs


@pytest.fixture
def make_report():
    """A report of checks, each a Check or "LEVEL/NAME STATUS [REASON]", judged as a run judges them."""

    def parse(text):
        check_id, status, *reason = text.split(" ", 2)
        return Check(id=check_id, level=check_id.partition("/")[0], status=status, reason="".join(reason))

    def make(*checks, on=None, simulated=None, **fields):
        if simulated:
            on, fields = simulated, {"gpu_kind": "simulator"} | fields
        checks = tuple(parse(check) if isinstance(check, str) else check for check in checks)
        defaults = {"name": "gdb-16", "gdb_version": "16.3", "verified": True}
        fields = defaults | ({"gpu_kind": "hardware", "gpu_architectures": (on,)} if on else {}) | fields
        fields["provenance"] = msgspec.convert(fields.get("provenance", {}), Provenance)
        return results.make_report(checks=checks, **fields)

    return make


@pytest.fixture
def make_run(make_report, tmp_path):
    """The folder of a run with these checks."""

    def make(folder, *checks, **fields):
        write_reports(make_report(*checks, **fields), Outputs(tmp_path / folder))
        return tmp_path / folder

    return make
