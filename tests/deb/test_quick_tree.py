"""Speed never changes the answer: what a quick build of a tree reuses, on a stand-in in quick/."""

import difflib
import re
import shutil
import tarfile
import uuid
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine
SOURCE = Path(__file__).with_name("quick")


@pytest.fixture
def tree(tmp_path):
    tree = shutil.copytree(SOURCE, tmp_path / "gdb")
    # So that no earlier test has answered its probes or compiled its files.
    for path, comment in {tree / "configure.ac": "#", **dict.fromkeys(tree.glob("gdb/*.c"), "//")}.items():
        with path.open("a") as file:
            print(comment, uuid.uuid4(), file=file)
    with tarfile.open(tmp_path / "gdb_16.3.orig.tar.gz", "w:gz") as tar:
        tar.add(tree, "gdb-16.3")
    (tree / "debian/patches").mkdir()
    return tree


def add_patch(tree, name, old, new):
    before = (tree / name).read_text()
    assert old in before
    lines = (text.splitlines(keepends=True) for text in (before, before.replace(old, new)))
    patch = tree / f"debian/patches/{Path(name).name}.patch"
    patch.write_text("".join(difflib.unified_diff(*lines, f"a/{name}", f"b/{name}")))
    with patch.with_name("series").open("a") as series:
        print(patch.name, file=series)


def test_a_build_that_reuses_answers_and_objects_has_the_bytes_of_a_clean_one(package, tree, tmp_path):
    log = tmp_path / "results/logs/build-gdb.log"
    assert package(tree)["says"] == "clang elf 42 16.3-1"
    assert "checking the answer... 42" in log.read_text()

    add_patch(tree, "gdb/value.h", "EXTRA 0", "EXTRA 100")  # A header that is precompiled.
    add_patch(tree, "format", "elf", "coff")
    report = package(tree, "--reproducible")
    assert (report["says"], report["statuses"]["package/reproducible"]) == ("clang coff 142 16.3-1", "passed")
    assert "checking the answer... (cached) 42" in log.read_text()
    assert "checking the answer... 42" in log.with_name("rebuild-gdb.log").read_text()

    add_patch(tree, "configure.ac", "answer=42", "answer=43")
    assert package(tree)["says"] == "clang coff 143 16.3-1"


def test_a_new_version_reaches_the_program_and_compiles_only_what_shows_it(package, tree, tmp_path):
    rules, changelog = tree / "debian/rules", tree / "debian/changelog"
    rules.write_text(
        rules.read_text() + "\tcat $$CCACHE_STATSLOG\nexport CCACHE_STATSLOG = /tmp/statistics\n"
    )
    package(tree)
    changelog.write_text(changelog.read_text().replace("16.3-1", "16.3-2"))
    assert package(tree)["says"] == "clang elf 42 16.3-2"
    log = (tmp_path / "results/logs/build-gdb.log").read_text()
    assert re.findall(r"^# \S*?(\w+\.c)\ndirect_cache_hit", log, re.MULTILINE) == ["answer.c", "main.c"]


def test_a_patch_that_only_the_precompiled_headers_let_through_is_refused(package, tree):
    add_patch(tree, "gdb/main.c", "answer ()", "EXTRA")
    report = package(tree)
    assert report["exit_code"] == 3
    assert "was not declared" in report["error"]


def test_gcc_compiles_what_clang_cannot(package, tree):
    add_patch(tree, "gdb/main.c", "answer ()", "answer () + __builtin_has_attribute (answer, pure)")
    assert package(tree)["says"] == "gcc elf 42 16.3-1"


@pytest.mark.e2e
def test_a_release_takes_no_shortcut(package, tree):
    assert package(tree, profile="release")["says"] == "gcc elf 42 16.3-1"
