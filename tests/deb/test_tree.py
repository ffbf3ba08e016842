"""Reading a packaging tree, and finding what goes with it."""

import os
import tarfile

import pytest

from gdbproof.deb.builder import profile_settings
from gdbproof.deb.source import gdb_source
from gdbproof.deb.tree import find_orig, read_tree
from gdbproof.platform import Platform
from gdbproof.workspace import Workspace


@pytest.fixture
def snapshot(tree, tmp_path):
    def take():
        read_tree(tree).write_tar(tmp_path / "tree.tar", leave_out=tree / "results")
        return (tmp_path / "tree.tar").read_bytes()

    return take


@pytest.mark.parametrize(
    ("distributions", "suite"),
    [
        (["unstable"], "sid"),
        (["UNRELEASED", "trixie-backports"], "trixie-backports"),
        (["UNRELEASED"], "sid"),
        (["trixie-security", "unstable"], "trixie"),
    ],
)
def test_the_suite_comes_from_the_changelog(tree, distributions, suite):
    path = tree / "debian/changelog"
    path.write_text("\n".join(path.read_text().replace("trixie", each) for each in distributions))
    assert read_tree(tree).suite == suite


def test_a_snapshot_changes_with_content_and_modes_alone(tree, snapshot):
    first = snapshot()
    os.utime(tree / "debian/rules", (0, 0))
    for folder in (".git", "out", "results"):
        (tree / folder).mkdir()
        (tree / folder / "file").touch()
    assert snapshot() == first
    (tree / "debian/rules").chmod(0o644)
    assert snapshot() != first


def test_a_snapshot_keeps_links_and_an_edit_of_control_in(tree, snapshot, tmp_path):
    (tree / "dangling").symlink_to("nowhere")
    os.utime(tree / "debian/control", (0, 0))
    snapshot()
    with tarfile.open(tmp_path / "tree.tar") as tar:
        assert tar.getmember("dangling").linkname == "nowhere"
        assert tar.getmember("debian/control.in").mtime > tar.getmember("debian/control").mtime


def test_quick_adds_to_the_users_options(tree, monkeypatch):
    monkeypatch.setenv("DEB_BUILD_PROFILES", "pkg.gdb.no-multiarch")
    assert profile_settings("quick", read_tree(tree)).build_profiles == ["nocheck", "pkg.gdb.no-multiarch"]
    assert profile_settings("release", read_tree(tree)).env == {"DEB_BUILD_PROFILES": "pkg.gdb.no-multiarch"}


def test_quick_builds_packages_for_all_architectures_only_if_gdb_needs_them(tree):
    control = tree / "debian/control"
    control.write_text(f"{control.read_text()}\nPackage: gdb-data\nArchitecture: all\n")
    assert profile_settings("quick", read_tree(tree)).parts == "any"
    control.write_text(control.read_text().replace("Depends: libc6", "Depends: gdb-data (= 1), libc6"))
    assert profile_settings("quick", read_tree(tree)).parts == "binary"


def test_orig_tarballs_beside_the_tree_need_no_engine(tree, orig, tmp_path, empty_cache):
    wanted = [orig.name, "gdb_16.3.orig-extra.tar.xz", f"{orig.name}.asc"]
    for name in (*wanted[1:], "gdb_16.30.orig.tar.xz", f"{orig.name}.part"):
        orig.with_name(name).touch()
    workspace = Workspace(tmp_path, cache=empty_cache, engine="unix:///no-engine")
    assert set(find_orig(workspace, read_tree(tree), Platform(cpu="amd64"))) == set(wanted)


@pytest.mark.slow
def test_the_source_of_a_changes_file_has_the_patches_applied(
    tree, pack, make_changes, tmp_path, empty_cache
):
    source = gdb_source(Workspace(tmp_path, cache=empty_cache), make_changes(pack(tree)))
    with tarfile.open(source.tarball) as tar:
        assert b"patched" in tar.extractfile("source/gdb/greeting.h").read()
