import json
import runpy
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdbproof import results
from gdbproof.errors import BadInput
from gdbproof.provenance import Provenance
from gdbproof.report.files import (
    REPORT_LIMIT,
    adopt_results,
    read_report,
    remove_reports,
    stamped,
    write_reports,
)
from gdbproof.report.junit import render_junit
from gdbproof.report.page import render_page
from gdbproof.report.text import render_plain
from gdbproof.results import Check, Failure
from gdbproof.support.outputs import MANIFEST, Outputs

SCHEMA = Path(__file__).parents[2] / "docs/report.schema.json"
EVERY_STATUS = (
    "host/a passed",
    "host/b failed x",
    "host/c error y",
    "gpu/d skipped z",
    "gpu/e known-limit w",
)


def test_a_report_reads_back_and_only_its_four_files_are_removed(make_report, tmp_path):
    report = make_report(*EVERY_STATUS, provenance={"source": {"ref": "é $x"}})
    (tmp_path / "gdb.tar.gz").touch()
    write_reports(report, Outputs(tmp_path))
    assert read_report(tmp_path) == read_report(tmp_path / "report.json") == report
    assert len(list(tmp_path.glob("[!.]*"))) == 5
    remove_reports(Outputs(tmp_path))
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["gdb.tar.gz"]


def test_a_folder_with_no_manifest_is_known_by_its_report(make_run):
    own_test = Check(id="gdb:host/gdb.base/a.exp", level="host", status="passed", results={"x": "PASS"})
    out = make_run("run", own_test)
    (out / MANIFEST).unlink()
    for name in ("gdb/gdb.sum", "gdb/gdb.log", "gdb.log", "transcripts/host-a.txt", "transcripts/notes.txt"):
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).touch()
    adopt_results(Outputs(out))
    remove_reports(Outputs(out))
    assert sorted(out.rglob("[!.]*.*")) == [out / "gdb.log", out / "transcripts/notes.txt"]


def test_the_summary_can_go_into_a_bug(make_report, monkeypatch):
    monkeypatch.setattr(
        "sys.argv", ["-", "verify", "apt:sid", "--mirror", "https://me:secret@example.org/a b"]
    )
    provenance = {
        "suite": "sid",
        "testbed": {"kind": "host", "versions": {"hipcc": "7.0", "libamdhip64-6": "6.4.3"}},
    }
    report = make_report("binary/commands failed unknown", name="apt-sid", provenance=provenance)
    text = render_plain(stamped(report))
    assert text.startswith("apt-sid (GDB 16.3) failed binary/commands: unknown\n")
    words = " ".join(text.split())
    assert "command: gdbproof verify apt:sid --mirror 'https://***@example.org/a b'" in words
    assert "testbed.versions.hipcc: 7.0" in words
    assert "`gdbproof debdiff sid`" in words
    assert "debdiff" not in render_plain(make_report("binary/commands failed unknown", provenance=provenance))


@pytest.mark.parametrize("render", [render_plain, render_page, render_junit])
@pytest.mark.parametrize("status", ["passed", "failed"])
def test_every_format_says_that_the_gpu_was_simulated(make_report, render, status):
    def words(**fields):
        return " ".join(render(make_report(f"gpu/waves {status}", **fields)).split())

    limits = "only hardware can show timing, caches, firmware, the real kernel driver and device passthrough"
    assert f"the GPU was simulated, and {limits}" in words(simulated="gfx906")
    launched = words(on="gfx90a", gpu_kind="launcher", provenance={"gpu": {"launcher": ["emu"]}})
    assert f"an emulator is not hardware, and {limits}" in launched
    assert "simulated" not in launched
    assert limits not in words(on="gfx90a")


@pytest.mark.parametrize("render", [render_plain, render_page])
def test_patches_are_listed(make_report, render):
    patches = {
        "patches": [{"name": "a.patch", "sha256": "0"}],
        "patches_left_out": [{"name": "b.patch", "reason": "--pristine"}],
    }
    text = render(make_report("host/a passed", provenance=patches))
    assert "applied: a.patch" in text
    assert "left out: b.patch (--pristine)" in text


def test_a_write_that_fails_leaves_no_green_file(make_report, tmp_path):
    (tmp_path / "summary.txt").mkdir()
    with pytest.raises(IsADirectoryError):
        write_reports(make_report("host/a passed"), Outputs(tmp_path, force=True))
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["summary.txt"]


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b'{"schema": 2}', b"\0\1", b'{"provenance": {"a":' + b"[" * 100_000],
    ids=["empty", "list", "newer", "binary", "deep"],
)
def test_what_is_not_a_report_is_bad_input(tmp_path, content):
    (tmp_path / "report.json").write_bytes(content)
    with pytest.raises(BadInput, match=r"report\.json"):
        read_report(tmp_path)


def test_a_report_past_the_limit(tmp_path):
    with (tmp_path / "report.json").open("wb") as file:
        file.truncate(REPORT_LIMIT + 1)
    with pytest.raises(BadInput, match="the limit for one report"):
        read_report(tmp_path)


def test_the_published_schema_is_current():
    schema_text = runpy.run_path(str(SCHEMA.parents[1] / "tools/report_schema.py"))["schema_text"]
    assert SCHEMA.read_text() == schema_text(), "python -m tools.report_schema > docs/report.schema.json"


def test_the_schema_takes_reports_with_further_keys_and_refuses_wrong_ones(make_run):
    folder = make_run("run", *EVERY_STATUS, error=Failure(message="m", hint="h"))
    document, schema = json.loads((folder / "report.json").read_text()), json.loads(SCHEMA.read_text())
    document["later"] = document["checks"][0]["later"] = document["error"]["later"] = 1
    jsonschema.validate(document, schema)
    (folder / "report.json").write_text(json.dumps(document))
    assert len(read_report(folder).checks) == 5
    document["checks"][0]["status"] = "fine"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, schema)


def test_junit_has_one_case_per_check(make_report):
    root = ElementTree.fromstring(render_junit(make_report(*EVERY_STATUS)))
    outcomes = {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")}
    assert list(outcomes.values()) == [[], ["failure"], ["error"], ["skipped"], ["skipped"]]
    assert [root.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["5", "1", "1", "2"]


@pytest.mark.parametrize(
    ("checks", "fields"),
    [
        ((), {}),
        ((), {"verified": False}),
        (("gpu/a skipped",), {}),
        (("host/a passed",), {"error": Failure(message="m", hint="h")}),
        (("host/a passed",), {"error": Failure(exit_code=130, message="interrupted", hint="h")}),
    ],
)
def test_junit_is_not_green_for_a_run_that_did_not_pass(make_report, checks, fields):
    assert ElementTree.fromstring(render_junit(make_report(*checks, **fields))).get("errors") == "1"


def test_the_plain_summary_has_the_error_and_the_provenance(make_report):
    provenance = {
        "source": {"ref": "main"},
        "patches": [{"name": "a.patch", "sha256": "0"}],
        "depends": ["a", "b"],
    }
    error = Failure(message="the build failed", hint="read the log")
    lines = render_plain(make_report(error=error, provenance=provenance)).splitlines()
    assert lines[0] == "gdb-16 (GDB 16.3): the build failed"
    assert "  hint: read the log" in lines
    assert lines[-4:] == [
        "  source.ref: main",
        "  patches.1.name: a.patch",
        "  patches.1.sha256: 0",
        "  depends: a b",
    ]


def test_only_the_page_lists_every_package(make_report):
    report = make_report(provenance={"packages": {f"lib{number}": "1.0" for number in range(200)}})
    assert render_plain(report).endswith("\n  packages: 200 entries\n")
    assert "lib199 1.0" in render_page(report)


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("<>&\"' \n\r\t\0\x1b\ufffe"), max_size=200))
def test_any_text_stays_text(text):
    text += "<script>"
    check = Check(id=text, level="host", status="failed", reason=text, detail=text, transcript=text)
    error = Failure(message=text, hint=text, log=text)
    fields = {
        "checks": (check,),
        "provenance": Provenance(packages={text: text}),
        "artifacts": (text,),
        "error": error,
    }
    report = results.make_report(text, **fields)
    assert ElementTree.fromstring(render_junit(report).encode()).get("failures") == "1"
    assert b"<script" not in render_page(report).encode()
    assert max(map(len, render_plain(report).splitlines())) <= 72
