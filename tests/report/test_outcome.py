import json

import pytest

from gdbproof.report.files import read_report
from gdbproof.report.summary import Summary
from gdbproof.results import Check, Failure, with_checks


def ending(code):
    return {"error": Failure(exit_code=code, message="m", hint="h")}


CASES = [
    (["host/a passed", "gpu/b known-limit"], {}, "passed", 0),
    ([], {"verified": False}, "built", 0),
    (["package/install passed"], {"verified": False}, "built", 0),
    (["package/install failed"], {"verified": False}, "failed", 1),
    (["host/a failed", "gpu/b error"], ending(4), "failed", 1),
    (["host/a failed"], ending(77), "failed", 1),
    ([], ending(1), "failed", 1),
    (["host/a passed", "gpu/b skipped"], ending(77), "incomplete", 77),
    (["package/install passed", "gpu/b skipped"], {}, "incomplete", 77),
    (["host/a passed", "gpu/b error"], ending(77), "error", 4),
    ([], ending(3), "error", 3),
    (["host/a failed"], ending(130), "interrupted", 130),
]


@pytest.mark.parametrize(("checks", "facts", "outcome", "code"), CASES)
def test_the_json_and_the_summary_agree(make_run, checks, facts, outcome, code):
    folder = make_run("run", *checks, **facts)
    document = json.loads((folder / "report.json").read_text())
    assert (document["outcome"], document["exit_code"]) == (outcome, code)
    assert (document["verdict"] == "passed") == (outcome == "passed")
    assert f"\nverdict: {outcome}" in (folder / "summary.txt").read_text()


@pytest.mark.parametrize(("checks", "facts", "outcome", "code"), CASES)
def test_a_report_with_no_outcome_gets_its_own(make_run, checks, facts, outcome, code):
    path = make_run("run", *checks, **facts) / "report.json"
    document = json.loads(path.read_text())
    del document["outcome"]
    path.write_text(json.dumps(document))
    assert (read_report(path).outcome, read_report(path).exit_code) == (outcome, code)


def test_package_checks_claim_nothing_of_the_gdb(make_report):
    install = Check(id="package/install", level="package", status="passed")
    summary = Summary(with_checks(make_report(verified=False), [install]))
    assert summary.headline == "gdb-16 (GDB 16.3): built, not verified"
    assert summary.shown == ["that the packages are sound: 1 passed"]
    assert "that GDB has AMD GPU support built in: no binary check ran" in summary.not_shown
