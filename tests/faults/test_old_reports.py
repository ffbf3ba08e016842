import json

import pytest

from gdbproof.support.outputs import Outputs


@pytest.mark.parametrize(
    "command",
    [
        "build gdb-16 --jobs 0",
        "build gdb-16 --mirror nonsense",
        "build gdb-16 --simulate gfx1 --out out/gdb-16",
        "build gdb-61 --out out/gdb-16",
        "verify --scenari gdb-17 gdb-16",
        "verify gdb-16 -k and",
        "verify gdb-61",
        "verify gdb-16 --simulate gfx906 --require-gpu",
        "report out/gdb-16 --baselin out/gdb-16",
        "report out/gdb-16 --expect nonsense",
    ],
)
def test_a_refused_command_line_touches_no_file(command, toy_source, old_green):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in toy_source.folder.glob("out/**/*")}

    old_green(toy_source.folder / "out/gdb-16")
    toy_source.run("report", "out/gdb-16")
    before = files()
    assert toy_source.run(*command.split()).returncode == 2
    assert files() == before


def test_a_run_that_starts_and_fails_replaces_the_old_report(toy_source, old_green):
    survivors = old_green(toy_source.folder / "out/gdb-16")
    assert toy_source.run("verify", "gdb-16").returncode == 2
    assert survivors() == []
    assert json.loads((toy_source.folder / "out/gdb-16/report.json").read_text())["outcome"] == "error"


def test_a_failed_build_leaves_no_old_tarball(toy_source):
    old = Outputs(toy_source.folder / "out/toy").write("toy.tar.gz", "an earlier build")
    toy_source.recipe.write_text("not TOML")
    assert toy_source.build().returncode == 2
    assert not old.exists()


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
