import hashlib
import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def author(monkeypatch):
    monkeypatch.setenv("DEBFULLNAME", "A Contributor")
    monkeypatch.setenv("DEBEMAIL", "contributor@example.org")


@pytest.fixture
def tree(tmp_path):
    """An unpacked source package whose debian/ is laid out as gdb's is."""
    debian = tmp_path / "tree/debian"
    shutil.copytree(Path(__file__).with_name("packaging"), debian)
    (debian / "control").write_text((debian / "control.in").read_text().replace("@TS@", ""))
    return debian.parent


@pytest.fixture
def pack(tmp_path):
    """Make a tree into a source package, and give its .dsc."""

    def run(tree, *, name="gdb_16.3-1", source="gdb", member=None):
        folder = tmp_path / "source packages"
        folder.mkdir(exist_ok=True)
        files = [folder / "gdb_16.3.orig.tar.gz", folder / f"{name}.debian.tar.gz"]
        tarfile.open(files[0], "w:gz").close()
        with tarfile.open(files[1], "w:gz", compresslevel=1) as tar:
            tar.add(tree / "debian", "debian")
            if member:
                tar.addfile(member, io.BytesIO(bytes(member.size)))
        sums = [f" {hashlib.sha256(f.read_bytes()).hexdigest()} {f.stat().st_size} {f.name}\n" for f in files]
        dsc = folder / f"{name}.dsc"
        dsc.write_text(f"Format: 3.0 (quilt)\nSource: {source}\nChecksums-Sha256:\n{''.join(sums)}")
        return dsc

    return run


@pytest.fixture
def patch(gdbproof, pack, tmp_path):
    """Write a tree's debdiff as a user does, apply it with patch(1), and give the command's answer."""

    def run(tree, *options, env=None):
        result = gdbproof("debdiff", pack(tree), "--json", *options, env=env)
        assert result.returncode == 0, result.stderr
        answer = json.loads(result.stdout)
        debdiff = tmp_path / answer["debdiff"]
        subprocess.run(["patch", "-p1", "--fuzz=0", "--input", debdiff], cwd=tree, check=True)
        return {**answer, "text": debdiff.read_text()}

    return run
