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
    patch = tree / f"debian/patches/{name}.patch"
    patch.parent.mkdir(exist_ok=True)
    patch.write_text("".join(difflib.unified_diff(*lines, f"a/{name}", f"b/{name}")))
    with (tree / "debian/patches/series").open("a") as series:
        print(f"{name}.patch", file=series)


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


def test_a_kept_tree_compiles_what_a_patch_changes_and_has_the_bytes_of_a_clean_one(package, tree, tmp_path):
    def compiled():
        log = (tmp_path / "results/logs/build-gdb.log").read_text()
        return re.findall(r"-c -o (\w+)\.o", log), "checking the answer" in log

    add_patch(tree, "gdb/main.c", "answer ()", "answer () + 1000")
    assert (package(tree)["says"], compiled()) == ("clang elf 1042 16.3-1", (["answer", "main", "top"], True))
    add_patch(tree, "gdb/answer.c", "ANSWER", "2 * ANSWER")
    report = package(tree, "--reproducible")
    assert (report["says"], compiled()) == ("clang elf 1084 16.3-1", (["answer"], False))
    assert report["statuses"]["package/reproducible"] == "passed"
    (tree / "debian/patches/series").write_text("gdb/answer.c.patch\n")
    assert (package(tree)["says"], compiled()) == ("clang elf 84 16.3-1", (["main"], False))
    add_patch(tree, "gdb/value.h", "EXTRA 0", "EXTRA 100")
    assert (package(tree)["says"], compiled()) == ("clang elf 184 16.3-1", (["answer", "main", "top"], False))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mkdir -p build ", "mkdir build && mkdir -p "),
        (
            "$(MAKE) -j1 -C build -f ../gdb/objects.mk",
            "[ -e build/stamp ] || { $(MAKE) -C build -f ../gdb/objects.mk; touch build/stamp; }",
        ),
    ],
)
def test_rules_that_do_not_suit_a_kept_tree_get_a_clean_one(package, tree, old, new):
    rules = tree / "debian/rules"
    rules.write_text(rules.read_text().replace(old, new))
    package(tree)
    add_patch(tree, "gdb/answer.c", "ANSWER", "2 * ANSWER")
    assert package(tree)["says"] == "clang elf 84 16.3-1"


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
