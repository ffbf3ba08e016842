"""Speed never changes the answer: what a quick build of a tree reuses, on a stand-in in quick/."""

import difflib
import re
import shutil
import tarfile
import uuid
from pathlib import Path

import pytest

from gdbproof.deb.source import read_source_package
from gdbproof.support.debfile import read_deb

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
        """The objects, and whether the build started afresh."""
        log = (tmp_path / "results/logs/build-gdb.log").read_text()
        return re.findall(r"-c -o (\w+)\.o", log), "reusing the last build" not in log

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


def test_dependencies_follow_the_symbols_that_a_patch_needs(package, tree, tmp_path):
    def depends_and_kept_results():
        assert package(tree)["says"]
        (deb,) = (tmp_path / "results").glob("gdb_*.deb")
        log = (tmp_path / "results/logs/build-gdb.log").read_text()
        return read_deb(deb).control["Depends"], len(re.findall(r"^\w+\.substvars$", log, re.MULTILINE))

    rules, control = tree / "debian/rules", tree / "debian/control"
    commands = "dpkg-shlibdeps -Tdebian/substvars debian/gdb/usr/bin/gdb; ls $$GDBPROOF_SHLIBDEPS"
    rules.write_text(rules.read_text().replace("dpkg-gencontrol", f"{commands}\n\tdpkg-gencontrol"))
    control.write_text(control.read_text() + "Depends: ${shlibs:Depends}\n")
    assert depends_and_kept_results() == ("libc6 (>= 2.34)", 1)
    add_patch(tree, "gdb/main.c", "answer ()", "answer () + 1000")
    assert depends_and_kept_results() == ("libc6 (>= 2.34)", 1)
    add_patch(tree, "gdb/answer.c", "int answer", "#include <stdlib.h>\nauto *used = arc4random;\nint answer")
    assert depends_and_kept_results() == ("libc6 (>= 2.36)", 2)


def test_a_patch_with_a_mistake_costs_the_kept_tree_nothing(package, tree, tmp_path):
    patch, log = tree / "debian/patches/gdb/answer.c.patch", tmp_path / "results/logs/build-gdb.log"
    package(tree)
    add_patch(tree, "gdb/answer.c", "ANSWER", "2 * ANSWER")
    sound = patch.read_text()
    patch.write_text(sound.replace("\n-", "\n-stale"))
    report = package(tree)
    assert (report["exit_code"], "answer.c.patch does not apply" in report["error"]) == (2, True)
    patch.write_text(sound.replace("2 * ANSWER", "2 * undeclared"))
    assert package(tree)["exit_code"] == 3
    patch.write_text(sound)
    assert package(tree)["says"] == "clang elf 84 16.3-1"
    assert re.findall(r"-c -o (\w+)\.o", log.read_text()) == ["answer"]


def test_a_repacked_source_package_unpacks_as_that_of_dpkg_source_does(package, tree, tmp_path):
    def source_and_whether_repacked():
        assert package(tree)["says"] == "clang elf 84 16.3-1"
        (dsc,) = (tmp_path / "results").glob("*.dsc")
        with read_source_package(dsc).unpacked(patched=True) as source:
            files = {
                path.relative_to(source): path.read_bytes() for path in source.rglob("*") if path.is_file()
            }
        fields = [line for line in dsc.read_text().splitlines() if ".debian.tar." not in line]
        return (files, fields), not log.exists()

    log = tmp_path / "results/logs/source-gdb.log"
    add_patch(tree, "gdb/answer.c", "ANSWER", "2 * ANSWER")
    packed, is_repacked = source_and_whether_repacked()
    assert not is_repacked
    log.unlink()
    (tree / "debian/patches/notes").write_text("not in the series\n")
    (files, fields), is_repacked = source_and_whether_repacked()
    assert is_repacked
    assert files.pop(Path("debian/patches/notes")) == b"not in the series\n"
    assert (files, fields) == packed

    # A file that is edited without a patch is built as edited, now and after one more patch.
    main = tree / "gdb/main.c"
    main.write_text(main.read_text().replace("answer ()", "answer () + 1000"))
    assert package(tree)["says"] == "clang elf 1084 16.3-1"
    add_patch(tree, "format", "elf", "coff")
    assert package(tree)["says"] == "clang coff 1084 16.3-1"


def test_rules_that_empty_their_build_folder_still_keep_their_objects(package, tree, tmp_path):
    """As those of Debian's gdb 16 do."""
    rules = tree / "debian/rules"
    rules.write_text(rules.read_text().replace("mkdir -p build ", "rm -rf build && mkdir -p build "))
    package(tree)
    add_patch(tree, "gdb/answer.c", "ANSWER", "2 * ANSWER")
    assert package(tree)["says"] == "clang elf 84 16.3-1"
    assert re.findall(r"-c -o (\w+)\.o", (tmp_path / "results/logs/build-gdb.log").read_text()) == ["answer"]


def test_rules_that_trust_a_stamp_in_their_build_folder_get_a_clean_one(package, tree):
    rules, make = tree / "debian/rules", "$(MAKE) -j1 -C build -f ../gdb/objects.mk"
    rules.write_text(
        rules.read_text().replace(make, f"[ -e build/stamp ] || {{ {make}; touch build/stamp; }}")
    )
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
