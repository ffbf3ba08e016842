"""`gdbproof debdiff TREE`."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine


def test_a_tree_in_git_stays_clean_and_takes_its_debdiff(gdbproof, workspace, tree, orig, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "standin", tree, dirs_exist_ok=True)
    git = ["git", "-C", tree, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Import"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    monkeypatch.chdir(tree)
    result = gdbproof("debdiff", ".", "--team", "--unreleased", "--json", "--engine", workspace.engine.url)
    assert result.returncode == 0, result.stderr
    assert subprocess.check_output([*git, "status", "--porcelain", "--ignored"]) == b""
    debdiff = json.loads(result.stdout)["debdiff"]
    assert debdiff == "../out/gdb_16.3-1/gdb_16.3-1.debdiff"
    subprocess.run(["patch", "-p1", "--fuzz=0", "--input", debdiff], check=True)
    changelog = (tree / "debian/changelog").read_text()
    assert changelog.startswith("gdb (16.3-1+deb13u1) UNRELEASED; urgency=medium\n\n  * Team upload.\n")
    assert "adds about " in " ".join(changelog.split())
    assert (tree / "debian/patches/series").read_text() == "greeting.patch\nmend.patch\n"
