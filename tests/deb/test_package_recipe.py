"""`gdbproof package RECIPE`, mostly on a stand-in for GDB's source that builds in a second."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from debian.copyright import Copyright
from debian.deb822 import Deb822

from gdbproof.build.plan import BuildOptions, make_plan
from gdbproof.deb.templates import recipe_tree
from gdbproof.recipe import load_recipe
from gdbproof.support.debfile import read_changes, read_deb
from gdbproof.workspace import Workspace

MAINTAINER = {"DEBFULLNAME": "Zoë O'Test", "DEBEMAIL": "zoe@example.org"}
PATCH = """\
--- a/gdb/module.py
+++ b/gdb/module.py
@@ -1 +1,2 @@
 \"\"\"Installed where GDB keeps its Python modules.\"\"\"
+PATCHED = True
"""


@pytest.fixture
def recipe(tmp_path):
    """Write a recipe of the stand-in, with these further lines."""
    repository = shutil.copytree(Path(__file__).with_name("standin"), tmp_path / "stand in")
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Stand in"], ["tag", "release"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)

    def write(lines=""):
        path = tmp_path / "My Recipe.toml"
        origin = f'[[origins]]\nkind = "git"\nurl = "{repository}"\ntag = "release"\n'
        path.write_text(f'version = "15.1"\nsuite = "trixie"\n{lines}\n{origin}')
        return path

    return write


def test_the_source_package_keeps_users_text_as_text(recipe, tmp_path, empty_cache):
    patch = tmp_path / "it's #1 $é.patch"
    patch.write_text(PATCH)
    option = "--with-pkgversion=$(it's) `mine`"
    workspace = Workspace(tmp_path / "out", cache=empty_cache)
    plan = make_plan(
        workspace, load_recipe(str(recipe(f'configure = ["{option}"]'))), BuildOptions(patches=(patch,))
    )
    tree = recipe_tree(empty_cache, plan, "Zoë O'Test <zoe@example.org>", "2")
    debian = tree.folder / "debian"
    assert tree.control[0]["Source"] == tree.name == "gdb-my-recipe-amdgpu"
    assert tree.control[0]["Maintainer"] == "Zoë O'Test <zoe@example.org>"
    assert tree.version.debian_revision == "2"
    assert (debian / "configure-options").read_text().splitlines()[-1] == option
    (name,) = (debian / "patches/series").read_text().split()
    assert (debian / "patches" / name).read_text() == PATCH
    assert Copyright((debian / "copyright").read_text().splitlines(), strict=True).header.known_format()


@pytest.mark.parametrize(
    ("arguments", "environment", "complaint"),
    [
        (["--revision", "1-2"], MAINTAINER, "starts with a digit"),
        (["--expect", "gdb"], MAINTAINER, "--expect gdb"),
        ([], {**MAINTAINER, "DEBEMAIL": "nobody"}, "is not a mail address"),
    ],
)
def test_bad_input_is_refused_before_an_engine_is_needed(
    gdbproof, recipe, tmp_path, arguments, environment, complaint
):
    result = gdbproof(
        "package", recipe(), *arguments, "--engine", f"unix://{tmp_path}/none.sock", env=environment
    )
    assert result.returncode == 2
    assert complaint in result.stderr


@pytest.mark.e2e
def test_the_stand_in_is_packaged_reproducibly_and_once(gdbproof, recipe, tmp_path):
    (tmp_path / "a fix.patch").write_text(PATCH, newline="\r\n")
    command = ["package", recipe(), "--patch", "a fix.patch", "--no-verify", "--json", "--out", "out"]
    result = gdbproof(*command, "--reproducible", env=MAINTAINER)
    assert result.returncode == 0, result.stdout
    report = json.loads(result.stdout)
    assert {check["id"]: check["status"] for check in report["checks"]} == {
        f"package/{name}": "passed" for name in ("lintian", "install", "upgrade", "purge", "reproducible")
    }
    assert report["verdict"] == "failed", "the GDB was not verified"
    files = read_changes(tmp_path / "out" / report["artifacts"][0])
    assert {".dsc", ".buildinfo", ".deb"} <= {file.suffix for file in files}
    symbols, gdb = sorted(
        (read_deb(file) for file in files if file.suffix == ".deb"), key=lambda deb: deb.package
    )[::-1]
    assert symbols.is_debug_symbols
    assert "librocm-dbgapi0" in gdb.control["Depends"]
    assert "nothing to compile" in gdbproof(*command, env=MAINTAINER).stderr


@pytest.mark.e2e
def test_a_configure_that_drops_the_feature_fails_the_build(gdbproof, recipe):
    result = gdbproof("package", recipe('configure = ["--with-amd-dbgapi=no"]'), env=MAINTAINER)
    assert result.returncode == 3
    assert "configure left out AMD GPU support" in result.stderr


@pytest.mark.e2e
def test_gdb_16_is_packaged_and_its_packages_pass(gdbproof, tmp_path):
    result = gdbproof("package", "gdb-16", "--reproducible")
    assert result.returncode == 0, result.stdout
    out = tmp_path / "out/gdb-16"
    assert "hardening" not in (out / "report.json").read_text(), "lintian found a program without hardening"
    (package,) = out.glob("gdb-16-amdgpu_*.deb")
    assert "librocm-dbgapi" not in read_deb(package).control["Depends"]
    assert "orig-amd-dbgapi" in Deb822(next(out.glob("*.dsc")).read_text())["Files"]
    assert gdbproof("verify", *out.glob("*.deb")).returncode == 0
