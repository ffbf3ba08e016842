import pytest

from gdbproof.report.regressions import compare_checks, trend
from gdbproof.results import Check


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("passed", "failed", "regression"),
        ("passed", "known-limit", "regression"),
        ("skipped", "failed", "regression"),
        (None, "failed", "regression"),
        ("passed", None, "regression"),
        ("failed", "passed", "improvement"),
        (None, "passed", "improvement"),
        (None, "known-limit", "stable"),
        ("passed", "skipped", "regression"),
        ("known-limit", "passed", "improvement"),
        ("known-limit", "failed", "regression"),
        ("failed", "known-limit", "stable"),
        ("failed", "failed", "stable"),
        ("failed", "skipped", "stable"),
        ("skipped", "passed", "stable"),
        ("passed", "error", "stable"),
    ],
)
def test_trend(before, after, expected):
    assert trend(before, after) == expected


@pytest.mark.parametrize("label", ["", "gdb:"])
@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"gpu": "passed"}, "stable"),
        ({"gpu": "passed", "rehearsal": "skipped"}, "stable"),
        ({"gpu": "passed", "rehearsal": "failed"}, "regression"),
        ({"gpu": "skipped"}, "regression"),
        ({"gpu": "known-limit"}, "regression"),
    ],
)
def test_a_rehearsal_may_give_way_to_a_passing_gpu_check(label, now, expected):
    def checks(statuses):
        return [Check(id=f"{label}{level}/mine", level=level, status=statuses[level]) for level in statuses]

    assert compare_checks(checks({"rehearsal": "passed"}), checks(now))[0].trend == expected


@pytest.mark.parametrize(
    ("before", "after", "new"),
    [
        ({"a": "FAIL", "b": "PASS"}, {"a": "FAIL", "b": "FAIL"}, ["b"]),
        ({"a": "FAIL", "b": "PASS"}, {"a": "PASS", "b": "UNRESOLVED"}, ["b"]),
        ({"a": "FAIL"}, {"a": "FAIL", "b": "FAIL"}, ["b"]),
        ({"a": "FAIL", "b": "FAIL"}, {"a": "UNRESOLVED", "b": "PASS"}, []),
        ({"a": "FAIL", "b": "PASS"}, {"a": "FAIL", "b": "KFAIL"}, []),
        ({}, {"a": "FAIL"}, []),  # A report from before single results were kept.
    ],
)
def test_a_new_failure_in_a_file_that_already_fails(before, after, new):
    old, now = (
        [Check(id="host/x.exp", level="host", status="failed", results=each)] for each in (before, after)
    )
    (change,) = compare_checks(old, now)
    assert (change.trend, change.new_failures) == ("regression" if new else "stable", new)
