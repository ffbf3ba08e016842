import json
import subprocess
import sys
import time

import pytest

from gdbproof.containers import images
from gdbproof.errors import NotReady
from gdbproof.support.machine import LocalMachine
from gdbproof.testbed.packages import packages_target


@pytest.fixture
def refusal(gdbproof, tmp_path):
    """What `verify` says of bad input. The engine does not exist, so this must come before one is needed."""

    def run(*arguments):
        result = gdbproof("verify", *arguments, "--engine", f"unix://{tmp_path}/none.sock")
        assert result.returncode == 2, result.stderr
        assert result.stderr.count("error:") == result.stderr.count("hint:") == 1
        return result.stderr

    return run


def test_a_truncated_package(refusal, make_deb):
    deb = make_deb()
    deb.write_bytes(deb.read_bytes()[:-500])
    assert "it is truncated" in refusal(deb)


def test_a_foreign_architecture(refusal, make_deb):
    assert "is for the architecture arm64" in refusal(make_deb(Architecture="arm64"))


def test_a_package_with_no_gdb(refusal, make_deb):
    deb = make_deb("gdbserver", {"usr/bin/gdbserver": None, "usr/bin/gdb-add-index": "#!/bin/sh\n"})
    assert "there is no GDB in" in refusal(deb)


def test_a_changes_file_with_a_wrong_checksum(refusal, make_deb, make_changes):
    deb = make_deb()
    changes = make_changes(deb)
    deb.write_bytes(deb.read_bytes().replace(b"100644", b"100600"))
    assert "the sha256 checksum of" in refusal(changes)


def test_a_changes_file_without_its_files(refusal, make_deb, make_changes):
    changes = make_changes(make_deb(), missing := make_deb("gdbserver"))
    missing.unlink()
    assert f"lists {missing.name}, which is not beside it" in refusal(changes)


def test_a_mistyped_expectation(refusal, make_deb):
    assert 'did you mean "gdb-multiarch"' in refusal(make_deb("gdb-multiarch"), "--expect", "gdb-multiarc")


def test_two_versions_of_one_package(refusal, make_deb, tmp_path):
    older = make_deb(Version="0.9").rename(tmp_path / "older.deb")
    assert "are both the package gdb" in refusal(older, make_deb())


def test_each_gdb_is_judged_and_the_expected_comes_first(make_deb, make_changes, tmp_path, workspace):
    changes = make_changes(*map(make_deb, ("gdb", "gdb-multiarch", "gdbserver", "gdb-dbgsym")))
    gdbs = packages_target(workspace, [str(changes)], ["gdb-multiarch"]).gdbs
    assert [(each.label, each.path, each.gdbserver, each.expected) for each in gdbs] == [
        ("gdb-multiarch", "/usr/bin/gdb-multiarch", "/usr/bin/gdbserver", True),
        ("gdb", "/usr/bin/gdb", "/usr/bin/gdbserver", False),
    ]


def test_the_verdict_is_named_after_a_gdb(make_deb, workspace):
    debs = map(make_deb, ("gdb-dbgsym", "gdb-multiarch", "gdb"))
    assert packages_target(workspace, list(map(str, debs))).name == "gdb"


def test_the_suite_is_the_one_named_else_that_of_the_changes_file(make_deb, make_changes, workspace):
    changes = make_changes(make_deb())
    changes.write_text(changes.read_text().replace("trixie", "unstable"))
    assert packages_target(workspace, [str(changes)]).platform.suite == "sid"
    assert packages_target(workspace, [str(changes), "apt:forky"]).platform.suite == "forky"


def test_a_library_upload_is_judged_through_the_gdb_of_the_archive(make_deb, workspace, monkeypatch):
    monkeypatch.setattr(images, "upgraded", lambda workspace, platform, image: image)
    library = make_deb("librocm-dbgapi0", {"usr/lib/x86_64-linux-gnu/librocm-dbgapi.so.0": "a library"})
    target = packages_target(workspace, [str(library), "apt:sid"])
    assert [gdb.path for gdb in target.gdbs] == ["/usr/bin/gdb"]
    # The library goes in last, so that apt cannot put the archive's in its place.
    image = target.image(images.platform_image(target.platform, workspace.archive))
    assert list(image.files.values()) == [library]
    assert "gdb gdbserver" in image.parent.dockerfile


def test_on_this_machine_packages_are_only_unpacked(make_deb, tmp_path, workspace):
    library = make_deb("libthing1", {"usr/lib/x86_64-linux-gnu/libthing.so.1": "a library"})
    folder = tmp_path / "it's a $folder"
    folder.mkdir()
    target = packages_target(workspace, [str(make_deb()), str(library)])
    (gdb,) = target.install(LocalMachine(), str(folder), in_image=False).gdbs
    assert gdb.path.startswith(str(folder))
    loader = LocalMachine().run([gdb.path], env={"LD_DEBUG": "libs"})
    assert loader.ok
    assert f"{folder}/root/usr/lib/x86_64-linux-gnu" in loader.output


@pytest.mark.engine
@pytest.mark.parametrize(
    ("field", "package"), [("Depends", "libabsent9"), ("Pre-Depends", "libabsent9"), ("Conflicts", "libc6")]
)
def test_a_relation_that_cannot_be_met_fails_the_packages(gdbproof, make_deb, field, package):
    result = gdbproof("verify", make_deb(**{field: package}), "--json")
    assert result.returncode == 1
    message = json.loads(result.stdout)["error"]["message"]
    assert "apt cannot install the packages on trixie" in message
    assert package in message
    assert not message.endswith(":")


@pytest.mark.e2e
def test_the_gdb_of_trixie_fails_for_lack_of_the_feature(gdbproof):
    result = gdbproof("verify", "apt:trixie", "--expect", "gdb-multiarch", "-k", "binary/ or host/", "--json")
    assert result.returncode == 1
    checks = json.loads(result.stdout)["checks"]
    failed = [check for check in checks if check["status"] == "failed"]
    assert "no AMD GPU support" in failed[0]["reason"]
    assert {check["id"].partition("/")[0] for check in failed} == {"gdb-multiarch:binary"}
    assert {check["level"] for check in checks if check["id"].startswith("gdb:")} == {"host"}


@pytest.mark.engine
def test_a_conflict_with_the_testbeds_own_tools_is_not_the_packages_fault(workspace, make_deb):
    target = packages_target(workspace, [str(make_deb(Conflicts="hello"))])
    tools = images.derive(
        "packages", images.platform_image(target.platform, workspace.archive), packages=["hello"]
    )
    with pytest.raises(NotReady, match=r"(?s)not beside the testbed's own compilers.*(remove|hello)"):
        target.make_image(workspace, tools)


@pytest.mark.engine
def test_the_next_build_of_a_package_replaces_its_image(make_deb, workspace, tmp_path):
    """In a process of its own each, since a run keeps the images that it has used."""
    script = """
import sys
from pathlib import Path
from gdbproof.containers import images
from gdbproof.testbed.packages import packages_target
from gdbproof.workspace import Workspace
with Workspace(Path(sys.argv[1]), engine=sys.argv[2]) as workspace:
    target = packages_target(workspace, sys.argv[3:])
    print(target.make_image(workspace, images.platform_image(target.platform, workspace.archive)))
"""

    def image_of(version):
        argv = [sys.executable, "-c", script, tmp_path, workspace.engine.url, make_deb(Version=version)]
        return subprocess.check_output(argv, text=True).strip()

    first, second = image_of(f"1.{time.time_ns()}"), image_of(f"2.{time.time_ns()}")
    assert [bool(workspace.engine.image_id(tag)) for tag in (first, second)] == [False, True]
