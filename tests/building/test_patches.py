import base64
import os
import quopri
import subprocess

import pytest

from gdbproof.build.patches import patch_adding, read_patches
from gdbproof.build.plan import BuildOptions, make_plan
from gdbproof.cache import Cache
from gdbproof.errors import BadInput
from gdbproof.recipe import load_recipe
from gdbproof.workspace import Workspace

DIFF = b"--- a/gdb/x.c\n+++ b/gdb/x.c\n@@ -1 +1 @@\n-int x = 1;\n+int x = 2;\n"
SEPARATOR = b"From 0123abcd Mon Sep 17 00:00:00 2001\n"
COVER = SEPARATOR + b"From: A <a@example.org>\nSubject: [PATCH v2 0/2] Fixes\n\nTwo fixes.\n"


def mail(encoding, body):
    return b"From: A <a@example.org>\nSubject: [PATCH] Fix\nContent-Transfer-Encoding: %s\n\n%s" % (
        encoding,
        body,
    )


@pytest.fixture
def plan(toy_source):
    """Plans the toy, whose recipe has a patch that changes 42 to 43."""
    toy = toy_source
    toy.patch("gdb/infrun.c", "42", "43", called="fix.patch")
    toy.write_recipe('patches = ["fix.patch"]')

    def make(**options):
        workspace = Workspace(toy.folder / "out", cache=Cache(toy.cache))
        made = make_plan(workspace, load_recipe(str(toy.recipe)), BuildOptions(**options)).provenance
        return [each.name for each in made.patches], [each.reason for each in made.patches_left_out]

    return make


def test_the_recipes_patches_come_before_the_users(plan, toy_source):
    other = toy_source.patch("gdb/defs.h", "EXTRA 0", "EXTRA 1")
    assert plan(patches=(other,)) == (["fix.patch", "change.patch"], [])
    assert plan(patches=(other,), pristine=True) == (["change.patch"], ["--pristine"])
    assert plan(ref="v1") == (["fix.patch"], [])


@pytest.mark.parametrize(("value", "reason"), [("43", "has it already"), ("7", "does not apply")])
def test_a_patch_that_does_not_fit_another_source_is_left_out(plan, toy_source, capsys, value, reason):
    toy_source.edit("gdb/infrun.c", "42", value)
    commit = toy_source.commit("Change the answer")
    for _ in ("decided", "cached"):
        applied, (why,) = plan(ref=commit)
        assert not applied and reason in why
        assert f"warning: the recipe's patch fix.patch is left out: {why}" in capsys.readouterr().err


def test_the_same_fix_from_the_user_is_applied_once(plan, toy_source):
    same = toy_source.folder / "mine.patch"
    same.write_text("My own header\n\n" + (toy_source.folder / "fix.patch").read_text())
    assert plan(patches=(same,)) == (["mine.patch"], ["a --patch changes the same lines"])


def test_a_users_patch_may_build_on_the_recipes(plan, toy_source):
    toy_source.edit("gdb/infrun.c", "42", "43")
    toy_source.commit("Fix")
    further = toy_source.patch("gdb/infrun.c", "43", "44")
    assert plan(patches=(further,)) == (["fix.patch", "change.patch"], [])


@pytest.mark.parametrize("committed", [True, False])
def test_debians_patches_are_not_ignored_in_silence(plan, toy_source, capsys, committed):
    (toy_source.repository / "debian/patches").mkdir(parents=True)
    (toy_source.repository / "debian/patches/series").write_text("broken.patch\n")
    if committed:
        toy_source.commit("Package it")
    plan(git=f"file://{toy_source.repository}" if committed else str(toy_source.repository))
    assert "debian/patches, which are not applied; `gdbproof package PATH`" in capsys.readouterr().err


def test_a_tarball_is_a_source(plan, toy_source):
    tarball = toy_source.folder / "snapshot-é.tgz"
    toy_source.git("archive", "--prefix=gdb-15.1/", f"--output={tarball}", "HEAD")
    assert plan(tarball=tarball) == (["fix.patch"], [])
    with pytest.raises(BadInput, match="cannot use the source"):
        plan(tarball=toy_source.recipe)


@pytest.mark.parametrize(
    "content",
    [
        mail(b"base64", base64.encodebytes(DIFF)),
        mail(b"Quoted-Printable", quopri.encodestring(DIFF)),
        COVER + SEPARATOR + mail(b"base64", base64.encodebytes(DIFF)),
        b'Subject: x\nContent-Type: multipart/mixed; boundary="B"\n\n--B\n\nHello\n--B\n'
        b"Content-Transfer-Encoding: base64\n\n%s--B--\n" % base64.encodebytes(DIFF),
    ],
)
def test_mail_is_decoded(tmp_path, content):
    (tmp_path / "mail").write_bytes(content)
    (patch,) = read_patches([tmp_path / "mail"])
    assert patch.content.endswith(DIFF)


def test_a_folder_is_read_in_order_unless_it_has_a_series(tmp_path):
    for name, content in {"0000-cover.patch": COVER, "2.patch": DIFF, "1.diff": DIFF, "notes": b""}.items():
        (tmp_path / name).write_bytes(content)
    assert [patch.name for patch in read_patches([tmp_path])] == ["1.diff", "2.patch"]
    (tmp_path / "series").write_bytes(b"# Ours\r\n2.patch -p1 # first\r\n\r\n1.diff\r\n")
    for path in (tmp_path, tmp_path / "series"):
        assert [patch.name for patch in read_patches([path])] == ["2.patch", "1.diff"]


def test_a_cover_letter_alone_is_refused(tmp_path):
    (tmp_path / "cover").write_bytes(COVER)
    with pytest.raises(BadInput, match="there is no patch"):
        read_patches([tmp_path / "cover"])


def test_a_recipes_new_files_reach_the_source_as_they_are(tmp_path):
    files = {"gdb/lane.c": b"--- a\n\x0c\n\tint x;\n", "gdb/mi/two words.h": b"+\n"}
    for name, content in files.items():
        (tmp_path / "new" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "new" / name).write_bytes(content)
    patch = patch_adding(tmp_path / "new")
    subprocess.run(["patch", "-p1"], input=patch.content, cwd=tmp_path, check=True)
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_a_folder_with_a_name_that_is_not_utf8_is_refused(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.patch")).write_text("@@ -1 +1 @@")
    with pytest.raises(BadInput, match="is not UTF-8"):
        read_patches([tmp_path])
