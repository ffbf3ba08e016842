"""`gdbproof package PATH`, on a stand-in for Debian's tree that builds in a second."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gdbproof.support import localtools
from gdbproof.support.debfile import distribution_of, read_changes, read_deb

pytestmark = pytest.mark.engine
STANDIN = Path(__file__).with_name("standin")


@pytest.fixture
def full_tree(tree, orig):
    return shutil.copytree(STANDIN, tree, dirs_exist_ok=True)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def git(tree, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", "-C", tree, *identity, *arguments], check=True, capture_output=True)


def test_a_rebuild_has_the_edited_patch_and_an_unchanged_tree_is_cached(package, tree, orig, tmp_path):
    report = package(tree)
    assert (report["exit_code"], report["says"], report["provenance"]["profile"]) == (0, "patched", "quick")
    assert report["statuses"] == {
        "package/install": "passed",
        **{f"package/{name}": "skipped" for name in ("lintian", "upgrade", "purge")},
        "autopkgtest/tests": "skipped",
    }
    (changes,) = tmp_path.glob("results/*.changes")
    assert "\nDistribution: UNRELEASED\n" in changes.read_text(), "a quick build must not be uploaded"
    assert distribution_of(changes) == "trixie"
    assert read_deb(tmp_path / "results/gdb_16.3-1_amd64.deb").is_unoptimised
    # Of the same size and time, so that only its content tells it apart.
    patch = tree / "debian/patches/greeting.patch"
    times = patch.stat()
    edit(patch, "patched", "PATCHED")
    os.utime(patch, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert package(tree)["says"] == "PATCHED"
    assert "nothing to compile" in package(tree)["stderr"]


def test_uncommitted_changes_are_built_and_the_tree_stays_as_it_is(full_tree, workspace):
    git(full_tree, "init")
    git(full_tree, "add", ".")
    git(full_tree, "commit", "-m", "Import")
    edit(full_tree / "gdb/plain.c", "puts (GREETING)", 'puts ("edited " GREETING)')
    before = contents(full_tree)
    argv = [sys.executable, "-m", "gdbproof", "package", ".", "--profile", "quick", "--no-verify"]
    result = subprocess.run([*argv, "--engine", workspace.engine.url], cwd=full_tree, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert b"debian/patches in gdb/plain.c" in result.stderr
    assert contents(full_tree) == before
    (deb,) = (full_tree.parent / "out/my tree").glob("gdb_*.deb")
    assert b"edited patched" in subprocess.check_output(["dpkg-deb", "--fsys-tarfile", deb])


def test_a_patch_edited_while_it_is_applied_is_never_undone(package, full_tree):
    subprocess.run(["dpkg-source", "--before-build", full_tree], check=True)
    assert package(full_tree)["says"] == "patched"
    edit(full_tree / "debian/patches/greeting.patch", "patched", "edited")
    report = package(full_tree)
    assert report["exit_code"] == 2
    assert "disagree about gdb/greeting.h" in report["error"]


def test_a_dsc(package, tree, pack):
    assert package(pack(tree))["says"] == "patched"
    edit(tree / "debian/patches/greeting.patch", "upstream", "other")
    assert "debian/patches/greeting.patch does not apply" in package(pack(tree))["error"]


@pytest.mark.parametrize(
    ("name", "old", "new", "exit_code", "cause"),
    [
        ("patches/greeting.patch", "upstream", "other", 2, "debian/patches/greeting.patch does not apply"),
        ("patches/series", "greeting", "missing", 2, "missing.patch"),
        ("changelog", "16.3-1", "16.99-1", 2, "no orig tarball gdb_16.99.orig.tar.*"),
        ("rules", "rm -rf plain.o", "rm plain.o", 3, "`debian/rules clean` fails"),
        ("rules", "gdb/plain.c", "gdb/absent.c", 3, "absent.c: No such file"),
        ("control", "make,", "make (>= 99),", 3, "make (>= 99)"),
    ],
)
def test_each_fault_has_its_exit_code_and_cause(package, tree, orig, name, old, new, exit_code, cause):
    edit(tree / "debian" / name, old, new)
    report = package(tree)
    assert (report["exit_code"], cause in report["error"]) == (exit_code, True), report["error"]


def test_what_is_no_tree_or_no_option_of_one_is_refused(package, tree, tmp_path):
    assert "has no debian/changelog" in package(tmp_path / "nowhere")["error"]
    assert "with a recipe only" in package(tree, "--revision", "2")["error"]


@pytest.mark.e2e
def test_the_orig_tarball_comes_from_pristine_tar(package, full_tree, orig, monkeypatch):
    localtools.require({"pristine-tar": "pristine-tar"}, "for this test")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")
    git(full_tree, "init")
    git(full_tree, "add", "configure", "gdb")
    git(full_tree, "commit", "-m", "Upstream")
    git(full_tree, "tag", "upstream/16.3")
    subprocess.run(["pristine-tar", "commit", orig, "upstream/16.3"], cwd=full_tree, check=True)
    orig.unlink()
    assert package(full_tree)["says"] == "patched"


@pytest.mark.e2e
def test_the_trees_autopkgtests_are_checks(package, tree, orig):
    tests = {
        "passes": ("gdb | grep patched", "gdb"),
        "fails": ("gdb | grep upstream", "gdb"),
        "skips": ("exit 77", "gdb"),
        "has-a-gpu": ("test -c /dev/kfd", "gdb"),
        "declares": ("hello", "@, hello"),
        "forgets": ("hello", "@"),
    }
    stanza = "Features: test-name={}\nTest-Command: {}\nDepends: {}\nRestrictions: skippable\n"
    stanzas = [stanza.format(name, *test) for name, test in tests.items()]
    stanzas += ["Test-Command: true\nDepends: gdb\n", "Test-Command: false\n"]
    (tree / "debian/tests").mkdir()
    (tree / "debian/tests/control").write_text("\n".join(stanzas))
    report = package(tree)
    assert report["exit_code"] == 1
    statuses = [report["statuses"][f"autopkgtest/{name}"] for name in (*tests, "command1", "command2")]
    assert statuses == ["passed", "failed", "skipped", "passed", "passed", "failed", "passed", "failed"]
    assert "gdb_16.3-1.dsc" in report["artifacts"], "--dejagnu looks for it beside the packages"


@pytest.mark.e2e
def test_a_release_is_upgraded_to_from_the_archive_and_is_reproducible(package, tree, orig, tmp_path):
    edit(tree / "debian/control.in", "make,", "make, no-such-package [i386],")
    edit(tree / "debian/control", "make,", "make, no-such-package [i386],")
    report = package(tree, "--reproducible", profile="release")
    assert {id for id, status in report["statuses"].items() if status == "passed"} == {
        f"package/{name}" for name in ("install", "upgrade", "purge", "reproducible")
    }
    assert report["statuses"]["package/lintian"] == "failed", "the stand-in has no copyright file"
    upload = {file.suffix for file in read_changes(tmp_path / "results/gdb_16.3-1_source.changes")}
    assert (".dsc" in upload, ".deb" in upload) == (True, False)
    assert not read_deb(tmp_path / "results/gdb_16.3-1_amd64.deb").is_unoptimised
    summary = " ".join((tmp_path / "results/summary.txt").read_text().split())
    assert "on i386, where Build-Depends cannot be met (no-such-package)" in summary
    assert "s390x, where Build-Depends can be met, and the feature would be off" in summary
    edit(tree / "debian/rules", "\tdpkg-gencontrol", "\tpwd > debian/$*/usr/built-$*\n\tdpkg-gencontrol")
    report = package(tree, "--reproducible")
    (check,) = (each for each in report["checks"] if each["id"] == "package/reproducible")
    assert (check["status"], "gdb_16.3-1_amd64.deb" in check["reason"]) == ("failed", True)
