from pathlib import Path

import pytest

from gdbproof.report.text import print_report
from gdbproof.results import Check, Failure, Finding

NO_FEATURE = "this GDB has no AMD GPU support: the command is unknown"


@pytest.fixture
def printed(make_report, capsys):
    def lines(*checks, **fields):
        print_report(make_report(*checks, **fields), Path("out/x"))
        return capsys.readouterr().out.splitlines()

    return lines


def test_the_first_line_is_the_failure_of_the_earliest_level(printed):
    lines = printed("host/a failed differs", "binary/a error no hipcc", f"binary/b failed {NO_FEATURE}")
    assert lines[0] == f"gdb-16 (GDB 16.3) failed binary/b and 1 more; 1 of the 2: {NO_FEATURE}"
    assert "  binary       1 failed, 1 error" in lines
    assert lines[-2] == "verdict: failed (exit code 1, GPU: none)"
    assert "out/x/report.html" in lines[-1]


def test_failures_that_share_a_reason_are_told_once_with_diff_and_cure(printed):
    cause = Finding(cause="no-target", effect="fatal", line="Undefined", remedy="name the target")
    same = {"level": "binary", "status": "failed", "reason": "why", "detail": "-a\n+b", "findings": (cause,)}
    lines = printed(*(Check(id=f"c{number}", **same) for number in range(6)))
    assert "failed: c0, c1, c2, c3 and 2 more" in lines
    assert [lines.count(line) for line in ("  why", "    +b", "  cure: name the target")] == [1, 1, 1]


def test_ten_failures_with_one_cause_make_one_headline(printed):
    cause = Finding(cause="no-cfa", effect="fatal", line="x", summary="GDB crashes.", remedy="patch it")
    crashes = (
        Check(
            id=f"gpu/c{n}", level="gpu", status="failed", reason=f"why {n}", detail=f"d{n}", findings=(cause,)
        )
        for n in range(10)
    )
    lines = printed("gpu/other failed differs", *crashes, simulated="gfx906")
    counted = "gpu/c0 and 10 more on a simulated gfx906; 10 of the 11"
    assert lines[0] == f"gdb-16 (GDB 16.3) failed {counted}: no-cfa: GDB crashes."
    assert [line for line in lines if line.startswith(("failed:", "  cure:"))] == [
        "failed: gpu/c0, gpu/c1, gpu/c2, gpu/c3 and 6 more",
        "  cure: patch it",
        "failed: gpu/other",
    ]
    assert "verdict: failed (exit code 1, GPU: simulated)" in lines


def test_a_check_with_no_transcript_joins_the_cause_of_its_reason(printed):
    cause = Finding(cause="no-support", effect="fatal", line="Undefined", remedy="build it")
    shown = Check(id="binary/b", level="binary", status="failed", reason=NO_FEATURE, findings=(cause,))
    lines = printed(f"binary/a failed {NO_FEATURE}", shown, f"gpu/c skipped {NO_FEATURE}")
    assert lines[0] == f"gdb-16 (GDB 16.3) failed binary/a and 1 more: {NO_FEATURE}"
    assert lines.count("  cure: build it") == 1


def test_a_pass_without_a_gpu_says_what_it_did_not_show(printed):
    skips = ("gpu/a skipped no /dev/kfd", "gpu/b skipped no /dev/kfd")
    lines = printed("binary/a passed", "code-object/a passed", *skips, provenance={"profile": "quick"})
    assert lines[0] == "gdb-16 (GDB 16.3) passed with no GPU: 2 passed, 2 skipped"
    assert lines[lines.index("skipped: gpu/a, gpu/b") + 1] == "  no /dev/kfd"
    not_shown = "\n".join(lines[lines.index("not shown:") :])
    assert "nothing ran on one" in not_shown
    assert "no host check ran" in not_shown
    assert "built in" not in not_shown
    assert "verdict: passed (exit code 0, GPU: none, quick profile)" in lines


def test_only_hardware_shows_the_gpu_level(printed):
    assert "real GPU" not in "\n".join(printed("gpu/a passed", on="gfx90a"))
    assert "an emulator is not hardware" in "\n".join(
        printed("gpu/a passed", on="gfx90a", gpu_kind="launcher")
    )
    assert "no gpu check passed" in "\n".join(printed("host/a passed", "gpu/a known-limit", on="gfx90a"))


def test_the_cards_that_the_gdb_knows_are_named(printed):
    lines = printed("binary/a passed", debuggable_architectures=("gfx1100", "gfx1250"))
    assert "  gfx1100 (RX 7900)  gfx1250" in lines


def test_the_age_of_the_images_is_given(printed):
    image, testbed = (
        {"tag": "t", "id": "i", "date": "2026-12-01"},
        {"kind": "container", "image_date": "2026-12-30"},
    )
    lines = printed("binary/a passed", provenance={"image": image, "testbed": testbed})
    assert "the build's image has the packages of 2026-12-01" in lines
    assert "the testbed has the packages of 2026-12-30" in lines


def test_a_retry_is_visible(printed):
    flaky = Check(id="waves", level="gpu", status="passed", attempts=3)
    assert "retried: waves passed on attempt 3" in printed(flaky, on="gfx90a")


def test_the_change_to_a_golden_is_shown(printed):
    update = Check(id="a", level="host", status="passed", reason="golden updated: a.txt", detail="-1\n+2")
    lines = printed(update, "host/quiet passed")
    assert lines[lines.index("passed: a") + 1 :][:3] == ["  golden updated: a.txt", "    -1", "    +2"]
    assert "quiet" not in "".join(lines)


def test_a_run_of_skips_is_not_a_pass(printed):
    lines = printed("gpu/a skipped no /dev/kfd")
    assert lines[0].startswith("no check ran")
    assert "verdict: incomplete (exit code 77, GPU: none)" in lines


def test_a_build_without_checks(printed):
    lines = printed(verified=False, artifacts=("gdb-16.tar.gz",))
    assert lines[0] == "gdb-16 (GDB 16.3): built, not verified"
    assert "built: out/x/gdb-16.tar.gz" in lines


def test_an_error_outweighs_the_passes_before_it(printed):
    lines = printed("binary/a passed", error=Failure(message="the engine died", hint="h"))
    assert lines[0] == "gdb-16 (GDB 16.3): the engine died"
    assert "verdict: error (exit code 4, GPU: none)" in lines


def test_a_programs_output_cannot_drive_or_flood_the_terminal(printed):
    detail = "\x1b]0;title\x07[red]\n" + ("x" * 10_000 + "\n") * 1000
    text = "\n".join(
        printed(Check(id="a", level="host", status="failed", reason="y" * 10_000, detail=detail))
    )
    assert r"\x1b]0;title\x07[red]" in text
    assert "971 more lines are in report.html" in text
    assert len(text) < 12_000


def test_a_long_session_is_shown_to_its_end(printed):
    detail = "\n".join(["(gdb) run", *["[New Thread]"] * 50, "Recursive internal problem."])
    lines = printed(Check(id="a", level="gpu", status="failed", reason="GDB crashed", detail=detail))
    assert {"(gdb) run", "Recursive internal problem."} < {line.strip() for line in lines}
