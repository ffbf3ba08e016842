import json
import subprocess

import pytest

from gdbproof.build.patches import Patch
from gdbproof.cli import commands
from gdbproof.deb.debdiff import proposal

FIX = b"""\
Description: Mend the module
---
--- a/gdb/module.py
+++ b/gdb/module.py
@@ -1 +1 @@
-\"\"\"Installed where GDB keeps its Python modules.\"\"\"
+MENDED = True
"""


@pytest.fixture(autouse=True)
def fix(monkeypatch, request):
    """The recipe's one patch, for the stand-in."""
    patch = Patch("mend.patch", FIX)
    if not request.node.get_closest_marker("e2e"):
        monkeypatch.setattr(proposal, "recipe_patches", lambda major: (patch,))
    return patch


@pytest.fixture(autouse=True)
def author(monkeypatch):
    monkeypatch.setenv("DEBFULLNAME", "A Contributor")
    monkeypatch.setenv("DEBEMAIL", "contributor@example.org")


@pytest.fixture
def gdbproof(tmp_path, monkeypatch, capsys):
    """Run the command in this process, which is quicker."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, env=None):
        for name, value in (env or {}).items():
            monkeypatch.setenv(name, value)
        capsys.readouterr()
        exit_code = commands.run(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert "a fault in gdbproof" not in printed.err
        return subprocess.CompletedProcess(arguments, exit_code, printed.out, printed.err)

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
