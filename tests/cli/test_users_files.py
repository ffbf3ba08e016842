"""gdbproof replaces and deletes only what it wrote, and keeps out of packaging trees."""

import pytest

from gdbproof.errors import BadInput
from gdbproof.support.outputs import MANIFEST, Outputs

NO_GDB = ("verify", "/bin/true", "--no-simulate")
"""A run that starts, finds that this is no GDB, and writes its report."""


@pytest.mark.parametrize("name", ["summary.txt", "report.json", "transcripts/host-core.txt"])
def test_a_file_in_the_way_is_refused(gdbproof, tmp_path, name):
    mine = tmp_path / "results" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("my notes")
    result = gdbproof(*NO_GDB, "--out", "results")
    assert (result.returncode, mine.read_text()) == (2, "my notes")
    assert "--force" in result.stderr
    assert [path for path in (tmp_path / "results").rglob("*") if path.is_file()] == [mine]


def test_its_own_files_are_replaced_until_they_are_edited(gdbproof, tmp_path):
    summary = tmp_path / "out/true/summary.txt"
    assert all("is not a GDB" in gdbproof(*NO_GDB).stderr for _ in range(2))
    summary.write_text("edited for the bug")
    assert "edited after gdbproof wrote it" in gdbproof(*NO_GDB).stderr
    assert summary.read_text() == "edited for the bug"
    gdbproof(*NO_GDB, "--force")
    assert "is not a GDB" in summary.read_text()


def test_a_merge_leaves_the_users_summary(gdbproof, tmp_path):
    gdbproof(*NO_GDB)
    (tmp_path / "summary.txt").write_text("my notes")
    assert gdbproof("report", "out/true", "--out", ".").returncode == 2
    assert (tmp_path / "summary.txt").read_text() == "my notes"


def test_a_link_is_not_written_through_and_a_manifest_reaches_nothing_outside(tmp_path):
    outputs, mine = Outputs(tmp_path / "out"), tmp_path / "mine"
    mine.write_text("mine")
    link = outputs.write("a", "mine")
    link.unlink()
    link.symlink_to(mine)
    with (outputs.folder / MANIFEST).open("a") as manifest:
        manifest.write(f"-  ../mine\n-  {mine}\n")
    with pytest.raises(BadInput):
        outputs.write("a", "new")
    outputs.remove("*")
    assert link.read_text() == "mine"


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "gdb/debian/source").mkdir(parents=True)
    (tmp_path / "gdb/debian/source/format").write_text("3.0 (quilt)\n")
    return tmp_path / "gdb"


def test_results_go_beside_a_packaging_tree(gdbproof, tree):
    gdbproof(*NO_GDB, cwd=tree)
    assert (tree.parent / "out/true/report.json").exists()
    refused = gdbproof(*NO_GDB, "--out", ".", cwd=tree)
    assert refused.returncode == 2
    assert "is in the packaging tree" in refused.stderr
    assert [path.name for path in tree.iterdir()] == ["debian"]


def test_a_ci_job_keeps_its_results_in_its_checkout(gdbproof, tree):
    gdbproof(*NO_GDB, "--out", "results", cwd=tree, env={"CI_PROJECT_DIR": tree})
    assert (tree / "results/report.json").exists()
