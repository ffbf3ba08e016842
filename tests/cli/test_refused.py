"""A refused command line replaces the results of the run that it meant, and of no other."""

import importlib

import pytest

from gdbproof.cli.refused import replace_old_results
from gdbproof.errors import ExitCode
from gdbproof.report.files import read_report, write_reports
from gdbproof.results import Failure, make_report

RUNS = ("out/gdb-16", "out/gdb-17", "out/gdb-trixie", "elsewhere")


@pytest.fixture
def refuse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def refuse(line):
        name, *words = line.split()
        module = importlib.import_module(f"gdbproof.cli.{name}")
        replace_old_results(module, words, ExitCode.BAD_INPUT, Failure(message="refused", hint="h"))

    return refuse


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("verify --scenari gdb-17 gdb-16", "out/gdb-16"),
        ("verify -scenario gdb-17 gdb-16", "out/gdb-16"),
        ("verify --scenari=gdb-17 gdb-16", "out/gdb-16"),
        ("verify --zzz gdb-17 gdb-16", "out/gdb-16"),
        ("verify gdb-16 --zzz gdb-17", "out/gdb-16"),
        ("verify --zzz gdb-16", "out/gdb-16"),
        ("verify --require-gp gdb-16 gdb-17", "out/gdb-16"),
        ("verify -kgdb-17 gdb-16.tar.gz --timeout soon", "out/gdb-16"),
        ("verify --scenari gdb-17 gdb-18", None),
        ("verify --scenari gdb-17", None),
        ("verify gdb-16 --ou elsewhere", "elsewhere"),
        ("build -jobs 4 gdb-16", "out/gdb-16"),
        ("build -j4 gdb-16 --zzz", "out/gdb-16"),
        ("build --patch a.patch b.patch gdb-16 --zzz", "out/gdb-16"),
        ("build --jobz 4 gdb-16", "out/gdb-16"),
        ("build gdb-16 --patch absent.patch --out=elsewhere", "elsewhere"),
        ("build gdb-16 --out elsewhere --profile", "elsewhere"),
        ("build --out elsewhere", "elsewhere"),
        ("package gdb-16 gdb-17", "out/gdb-16"),
        ("package gdb-18 gdb-17", None),
        ("debdiff trixie --in nothing --build", "out/gdb-trixie"),
        ("debdiff trixie --in nothing", None),
        ("shell gdb-16 --zzz", None),
    ],
)
def test_only_the_meant_report_is_replaced(refuse, tmp_path, line, meant):
    for run in RUNS:
        write_reports(make_report("old", 0, verified=True), tmp_path / run)
    refuse(line)
    assert [run for run in RUNS if read_report(tmp_path / run).verdict == "failed"] == (
        [meant] if meant else []
    )


def test_a_refused_diff_removes_the_old_comparison(refuse, tmp_path):
    old = tmp_path / "out/diff/diff.json"
    old.parent.mkdir(parents=True)
    old.touch()
    refuse("diff a b --zzz")
    assert not old.exists()
