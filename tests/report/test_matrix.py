import json
from xml.etree import ElementTree

import pytest

from gdbproof.report.matrix import merge
from gdbproof.report.shards import Place, read_shards
from gdbproof.results import Failure

PASS = ("binary/a passed", "gpu/waves passed")


@pytest.fixture
def merged(gdbproof, tmp_path):
    """The exit code, each cell's verdict, and the regressions; all the files must agree."""

    def merge(*arguments):
        result = gdbproof("report", *arguments, "--json")
        document = json.loads(result.stdout)
        assert document == json.loads((tmp_path / "out/report/matrix.json").read_text())
        junit = ElementTree.parse(tmp_path / "out/report/junit.xml").getroot()
        assert (junit.get("failures") == junit.get("errors") == "0") == (result.returncode == 0)
        cells = {f"{cell['gdb']}@{cell['gpu']}": cell["verdict"] for cell in document["cells"]}
        return result.returncode, cells, {each["check"]: each["status"] for each in document["regressions"]}

    return merge


def test_the_table(gdbproof, make_run):
    make_run("out/a", *PASS, on="gfx90a")
    make_run("out/b", *PASS, on="gfx90a", name="gdb-17")
    make_run("out/é $'x", "binary/a passed")
    for _ in range(2):  # The second time, the matrix's own folder lies among the runs.
        result = gdbproof("report", "out")
        assert result.returncode == 0
        assert result.stdout.splitlines()[:5] == [
            "3 runs passed, 2 on a real GPU",
            "",
            "           gfx90a   no GPU",
            "  gdb-16   passed   passed, no GPU",
            "  gdb-17   passed   not expected",
        ]


@pytest.mark.parametrize(
    ("gpu", "fields", "fits"),
    [
        ("gfx90a", {"on": "gfx90a"}, True),
        ("gfx90a", {"on": "gfx90a", "name": "gdb-17"}, False),
        ("gfx90a", {"on": "gfx1100"}, False),
        ("gfx90a", {}, False),
        ("gfx90a", {"simulated": "gfx90a"}, False),
        ("gfx90a", {"on": "gfx90a", "gpu_kind": "launcher"}, False),
        ("lab-gfx90a", {"on": "gfx906"}, False),
        ("simulated", {"simulated": "gfx906"}, True),
        ("gfx906-simulated", {"simulated": "gfx906"}, True),
        ("gfx906 (emulated)", {"simulated": "gfx906"}, True),
        ("gfx90a-simulated", {"simulated": "gfx906"}, False),
        ("simulated", {}, False),
    ],
)
def test_the_report_decides_what_a_run_was(make_run, tmp_path, gpu, fields, fits):
    named, unnamed = make_run(f"gdb-16@{gpu}", *PASS, **fields), make_run("run", *PASS, **fields)
    for folder, expect in ((named, []), (named, [named.name]), (unnamed, [named.name])):
        shards = read_shards([folder], tmp_path / "matrix")
        assert merge(shards, list(map(Place.named, expect)), []).exit_code == (0 if fits else 1)


def test_four_runs_of_one_gdb_on_one_gpu_are_not_a_matrix(gdbproof, make_run):
    for name in ("gdb-16@gfx90a", "gdb-16@gfx1100", "gdb-17@gfx90a", "gdb-17@gfx1100"):
        make_run(f"runs/{name}", *PASS, on="gfx90a")
    result = gdbproof("report", "runs")
    assert result.returncode == 1
    assert result.stdout.startswith("3 of 4 runs did not pass")
    assert "the report in runs/gdb-17@gfx90a is of gdb-16 on gfx90a" in result.stdout


def test_a_runners_label_does_not_pass_for_a_gpu(gdbproof, make_run):
    result = gdbproof("report", make_run("gdb-16@lab", "binary/a passed"))
    assert result.stdout.startswith("1 run passed, none on a real GPU")
    assert "passed, no GPU" in result.stdout


@pytest.mark.parametrize("below", ["runs/b", "runs/deep/er/b", "runs/a/b"])
def test_a_report_does_not_hide_those_below_it(merged, make_run, below):
    (make_run("runs", "host/a passed") / "logs").mkdir()
    make_run("runs/a", "host/a passed", name="gdb-17")
    make_run(below, "host/a failed", name="gdb-18")
    verdicts = {"gdb-16@no GPU": "passed", "gdb-17@no GPU": "passed", "gdb-18@no GPU": "failed"}
    assert merged("runs")[:2] == (1, verdicts)


def test_the_matrix_says_that_a_gpu_was_simulated(merged, make_run, tmp_path):
    make_run("runs/a", *PASS, simulated="gfx906")
    make_run("runs/b", "binary/a passed", name="gdb-17")
    assert merged("runs")[0] == 0
    for name in ("summary.txt", "matrix.html", "matrix.json", "junit.xml"):
        words = " ".join((tmp_path / "out/report" / name).read_text().split())
        assert "the GPU was simulated, and only hardware can show timing" in words


def test_a_baseline_with_no_gpu_is_held_against_the_simulated_run(merged, make_run):
    make_run("old", "host/a passed", "rehearsal/mine passed", "gpu/mine skipped")
    make_run("new", "host/a passed", "gpu/mine passed", simulated="gfx906")
    assert merged("new", "--baseline", "old") == (0, {"gdb-16@gfx906 (emulated)": "passed"}, {})
    make_run("new", "gpu/mine passed", simulated="gfx906")
    assert merged("new", "--baseline", "old")[::2] == (1, {"host/a": "absent"})


def test_absent_empty_and_corrupt_shards_fail(merged, make_run, tmp_path):
    make_run("gdb-16@good", *PASS, on="gfx90a")
    (tmp_path / "gdb-16@empty").mkdir()
    cut = make_run("gdb-16@cut", *PASS, on="gfx90a") / "report.json"
    cut.write_text(cut.read_text()[:-20])
    lost = ["gdb-16@absent", "gdb-16@empty", "gdb-16@cut"]
    assert merged("gdb-16@good", *lost)[:2] == (1, {"gdb-16@good": "passed"} | dict.fromkeys(lost, "missing"))


def test_a_hole_is_a_failure_unless_the_expected_runs_are_named(merged, make_run):
    make_run("runs/a", *PASS, on="gfx90a")
    make_run("runs/b", *PASS, on="gfx1100", name="gdb-17")
    code, cells, _ = merged("runs")
    assert (code, cells["gdb-16@gfx1100"], cells["gdb-17@gfx90a"]) == (1, "missing", "missing")
    assert merged("runs", "--expect", "gdb-16@gfx90a", "--expect", "gdb-17@gfx1100")[0] == 0
    code, cells, _ = merged("runs", "--expect", "gdb-18@gfx906")
    assert (code, cells["gdb-18@gfx906"]) == (1, "missing")


def test_a_runner_that_was_not_ready_gives_its_reason_first(gdbproof, make_run):
    make_run("gdb-16@b", error=Failure(message="no GPU can be debugged", hint="h"))
    result = gdbproof("report", "gdb-16@a", "gdb-16@b")
    assert result.returncode == 1
    assert result.stdout.startswith("2 of 2 runs did not pass; gdb-16@b: no GPU can be debugged\n")


def test_runs_that_checked_nothing(merged, make_run):
    assert merged(make_run("a", "gpu/a skipped"), make_run("b", verified=False, name="gdb-17"))[0] == 77
    assert merged("a", make_run("c", "host/a passed"))[0] == 1


def test_a_pass_that_was_lost_is_a_regression(merged, make_run):
    make_run("old/x", *(f"host/{name} passed" for name in "abcd"), "host/e failed")
    make_run("new/y", "host/a passed", "host/b failed", "host/c skipped", "host/e failed")
    assert merged("new", "--baseline", "old")[2] == {
        "host/b": "failed",
        "host/c": "skipped",
        "host/d": "absent",
    }


def test_a_green_run_fails_if_it_shows_less_than_the_baseline(merged, gdbproof, make_run):
    make_run("old/gdb-16@a", *PASS, on="gfx90a")
    assert merged("old", "--baseline", "old")[0] == 0
    make_run("new/gdb-16@a", *PASS, on="gfx90a", gpu_kind="launcher")
    assert merged("new", "--baseline", "old") == (1, {"gdb-16@a": "passed"}, {"gpu/waves": "emulated"})
    assert gdbproof("report", "new", "--baseline", "old").stdout.startswith("1 check regressed")
    assert merged(make_run("other", "binary/a passed"), "--baseline", "old")[1]["gdb-16@a"] == "missing"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--baseline", "absent"], "bad baseline: cannot read"),
        (["--baseline", "out/report"], "holds a matrix, not runs"),
    ],
)
def test_bad_input_leaves_no_old_green_matrix(gdbproof, make_run, tmp_path, arguments, message):
    assert gdbproof("report", make_run("run", "host/a passed")).returncode == 0
    result = gdbproof("report", "run", *arguments)
    assert (result.returncode, message in result.stderr) == (2, True)
    assert list((tmp_path / "out/report").glob("[!.]*")) == []


def test_each_suite_has_its_rows_and_its_own_baseline(gdbproof, merged, make_run):
    def run(folder, suite, check):
        return make_run(
            f"{folder}/{suite}", "binary/a passed", check, on="gfx90a", provenance={"suite": suite}
        )

    for folder in ("old", "new"):
        run(folder, "trixie", "gpu/waves passed")
        run(folder, "sid", "gpu/waves known-limit")
    assert merged("new", "--baseline", "old")[::2] == (0, {})
    rows = [line.split("   ")[0].strip() for line in gdbproof("report", "new").stdout.splitlines()[3:5]]
    assert rows == ["gdb-16 on sid", "gdb-16 on trixie"]
    assert "missing: gdb-16@gfx90a on sid" in gdbproof("report", "new/trixie", "--baseline", "old").stdout


def test_a_runs_own_reports_are_never_overwritten(gdbproof, make_run):
    run = make_run("run", "host/a passed")
    assert gdbproof("report", run, "--out", run).returncode == 2
    assert (run / "junit.xml").exists()
