import json

import pytest


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("build gdb-16 --jobs 0", "out/gdb-16"),
        ("build gdb-16 --mirror nonsense", "out/gdb-16"),
        ("verify --scenari gdb-17 gdb-16", "out/gdb-16"),
        ("verify gdb-16", "out/gdb-16"),
        ("debdiff trixie --suite sid --build", "out/gdb-trixie"),
    ],
)
def test_a_refused_run_replaces_the_old_report(command, folder, toy_source, old_green):
    survivors = old_green(toy_source.folder / folder)
    others = old_green(toy_source.folder / "out/gdb-17")
    assert toy_source.run(*command.split()).returncode == 2
    assert survivors() == []
    report = json.loads((toy_source.folder / folder / "report.json").read_text())
    assert (report["verdict"], report["exit_code"]) == ("failed", 2)
    assert len(others()) == 4


@pytest.mark.parametrize("command", ["build gdb-16 --help", "explain out/gdb-16", "debdiff 16 --in nothing"])
def test_what_would_give_no_verdict_leaves_the_report_alone(command, toy_source, old_green):
    survivors = old_green(toy_source.folder / "out/gdb-16")
    toy_source.run(*command.split())
    assert len(survivors()) == 4


def test_a_refused_merge_removes_the_old_matrix(gdbproof, tmp_path, old_green):
    old_green(tmp_path / "run")
    gdbproof("report", "run")
    assert (tmp_path / "out/report/matrix.json").exists()
    assert gdbproof("report", "run", "--baselin", "run").returncode == 2
    assert list((tmp_path / "out/report").iterdir()) == []


@pytest.mark.parametrize(
    ("variable", "value", "code"), [("GDBPROOF_CACHE", "toy.toml", 4), ("GDBPROOF_CACHE_LIMIT", "lots", 2)]
)
def test_an_unusable_cache_replaces_the_old_report(variable, value, code, toy_source, old_green):
    survivors = old_green(toy_source.folder / "out/toy")
    toy_source.env[variable] = value
    result = toy_source.build()
    assert result.returncode == code
    assert variable in result.stderr
    assert survivors() == []


@pytest.mark.engine
def test_a_pass_that_cannot_be_written_down_is_a_failure(site, good_gdb, small_disk, old_green, tmp_path):
    with small_disk(tmp_path / "good", "64k") as out:
        survivors = old_green(out)
        with pytest.raises(OSError, match="No space"):
            (out / "filler").write_bytes(bytes(1 << 20))
        result = site.run(*good_gdb)
        assert result.returncode == 4, result.stderr
        assert "the disk is full" in result.stderr
        assert survivors() == []
        assert not any('"passed"' in path.read_text() for path in out.glob("report.json"))
    site.assert_nothing_is_left()
