"""A real GDB 16, whole and then broken on purpose: each fault must be caught by its check."""

import io
import json
import tarfile
import uuid
from pathlib import Path

import pytest

from gdbproof.containers import images
from gdbproof.platform import Platform
from gdbproof.recipe import RECIPES
from gdbproof.support.download import download

pytestmark = pytest.mark.e2e

WRONG_DIGIT = """\
--- a/gdb/valprint.c
+++ b/gdb/valprint.c
@@ -1903 +1903 @@
-      gdb_printf (stream, "%1d", digits[i]);
+      gdb_printf (stream, "%1d", digits[i] == 5 ? 6 : digits[i]);
"""
WRAPPER = """\
#!/bin/sh
printf 'define {hook}\\nbroken\\nend\\n' >"/tmp/hook-$$"
exec "$(dirname "$0")/real" -ix "/tmp/hook-$$" "$@"
"""


def report_of(result):
    report = json.loads(result.stdout)
    assert report["exit_code"] == result.returncode
    return report


def assert_caught(result, *check_ids):
    failed = {check["id"] for check in report_of(result)["checks"] if check["status"] == "failed"}
    assert result.returncode == 1
    assert failed >= set(check_ids)


@pytest.fixture
def artifact(gdbproof, tmp_path):
    assert gdbproof("build", "gdb-16", "--no-verify").returncode == 0
    return tmp_path / "out/gdb-16/gdb-16.tar.gz"


def altered(artifact, *, without_file="\0", without_dependency="\0", hook=None):
    """With `hook`, the command that it belongs to fails."""
    copy = artifact.with_name("altered.tar.gz")
    with tarfile.open(artifact) as source, tarfile.open(copy, "w:gz", compresslevel=1) as target:
        for member in source:
            content = source.extractfile(member).read() if member.isfile() else b""
            if member.name == "gdb/provenance.json":
                provenance = json.loads(content)
                for key in ("depends", "relations"):
                    provenance[key] = [each for each in provenance[key] if without_dependency not in each]
                content = json.dumps(provenance).encode()
                member.size = len(content)
            if hook and member.name == "gdb/bin/gdb":
                member.name = "gdb/bin/real"
                target.addfile(member, io.BytesIO(content))
                member.name = "gdb/bin/gdb"
                content = WRAPPER.format(hook=hook).encode()
                member.size = len(content)
            if without_file not in member.name:
                target.addfile(member, io.BytesIO(content))
    return copy


def test_the_whole_gdb_passes_every_level(gdbproof):
    report = report_of(gdbproof("build", "gdb-16", "--json"))
    assert (report["verdict"], report["gdb_version"]) == ("passed", "16.3")
    passed = {check["level"] for check in report["checks"] if check["status"] == "passed"}
    assert passed >= {"binary", "code-object", "host", "gpu"}
    assert [each for each in report["checks"] if (each["level"], each["status"]) == ("gpu", "skipped")] == []
    assert all(check["reason"] for check in report["checks"] if check["status"] != "passed")


@pytest.mark.parametrize("seed", ["1", "2", "3"])
def test_the_checks_allow_for_the_hardwares_liberties(gdbproof, artifact, seed):
    report = report_of(gdbproof("verify", artifact, "--simulate-seed", seed, "-k", "gpu/", "--json"))
    assert report["outcome"] == "passed"


def test_without_the_fix_a_stopped_wave_is_one_crash(gdbproof):
    checks = ("gpu/kernel-breakpoint", "gpu/lanes", "gpu/core-file")
    result = gdbproof("build", "gdb-16", "--pristine", "-k", " or ".join(checks), "--json")
    assert_caught(result, *checks)
    failed = [check for check in report_of(result)["checks"] if check["status"] == "failed"]
    causes = {(check["reason"], check["findings"][0]["cause"]) for check in failed}
    assert causes == {("GDB crashed: Recursive internal problem.", "frame-without-cfa-rule")}


def test_a_reproducer_tells_the_fault_from_its_cure_on_another_gpu(gdbproof, artifact, tmp_path):
    broken = altered(artifact, hook="hook-stepi")
    assert gdbproof("verify", broken, "-k", "gpu/stepi", "--out", "failed").returncode == 1
    volume = f"--container-option=--volume={tmp_path}/failed/reproduce/gpu-stepi:/reproduce:ro"
    options = ("--simulate", "gfx90a", volume)
    runs = [gdbproof("shell", each, *options, stdin="/reproduce/run.sh") for each in (broken, artifact)]
    assert [run.returncode for run in runs] == [1, 0]


@pytest.mark.parametrize(
    ("hook", "checks"),
    [
        ("hook-x", ["host/memory", "gpu/memory"]),
        ("hook-stepi", ["host/stepi", "gpu/stepi"]),
        ("info hook-registers", ["host/registers", "gpu/register-groups"]),
        ("info hook-threads", ["host/threads", "gpu/waves"]),
        ("hook-thread", ["host/threads", "gpu/switch-threads"]),
    ],
)
def test_a_command_that_fails(gdbproof, artifact, hook, checks):
    result = gdbproof("verify", altered(artifact, hook=hook), "-k", " or ".join(checks), "--json")
    assert_caught(result, *checks)


@pytest.mark.parametrize("scenarios", ["0ef8465", "ecdc496/scenarios"])
def test_the_scenarios_that_a_release_stored_still_pass(gdbproof, artifact, scenarios):
    goldens = (Path(__file__).parents[1] / "compatibility" / scenarios).glob("*/transcript.txt")
    result = gdbproof("verify", artifact, *(f"--scenario={golden.parent}" for golden in goldens))
    assert result.returncode == 0, result.stdout


def test_no_feature(gdbproof):
    result = gdbproof("verify", "apt:trixie", "--json")
    assert_caught(result, "binary/gpu-commands-exist", "code-object/disassembly[gfx906]")


def test_no_gdbserver(gdbproof, artifact):
    result = gdbproof("verify", altered(artifact, without_file="bin/gdbserver"), "-k", "gdbserver", "--json")
    assert_caught(result, "host/gdbserver")


def test_a_missing_library(gdbproof, artifact):
    result = gdbproof("verify", altered(artifact, without_file="librocm-dbgapi"), "-k", "binary", "--json")
    assert_caught(result, "binary/gpu-commands-exist")
    assert "librocm-dbgapi" in report_of(result)["checks"][0]["reason"]


def test_a_dependency_that_is_not_declared(gdbproof, artifact):
    result = gdbproof("verify", altered(artifact, without_dependency="libmpfr"), "-k", "binary", "--json")
    assert_caught(result, "binary/starts-with-its-own-dependencies")


def test_a_patch_that_prints_a_wrong_value(gdbproof, tmp_path):
    (tmp_path / "wrong.patch").write_text(WRONG_DIGIT)
    assert_caught(
        gdbproof("build", "gdb-16", "--patch", "wrong.patch", "-k", "sample", "--json"), "gpu/sample"
    )
    assert gdbproof("build", "gdb-16", "-k", "sample").returncode == 0


@pytest.mark.parametrize(("section", "status"), [("AMD GPU", "passed"), ("Other", "failed")])
def test_a_manual_is_built_and_must_have_the_section(gdbproof, tmp_path, section, status):
    """Debian's source has its manual blanked, so a patch supplies a tiny one."""
    lines = ["@node Top", "@top GDB", f"@node {section}", f"@chapter {section}", "@bye"]
    header = f"--- a/gdb/doc/gdb.texinfo\n+++ b/gdb/doc/gdb.texinfo\n@@ -1 +1,{len(lines)} @@\n-\n"
    (tmp_path / "manual.patch").write_text(header + "".join(f"+{line}\n" for line in lines))
    report = report_of(gdbproof("build", "gdb-16", "--patch", "manual.patch", "-k", "manual", "--json"))
    assert [check["status"] for check in report["checks"]] == [status]


def test_the_real_manual_builds_whatever_was_built_before(gdbproof, workspace, tmp_path):
    """gdb-doc's tarball is GNU's whole release, with its generated files."""
    pool = f"{images.pool_mirror(workspace, Platform(cpu='amd64'))}/pool/non-free/g/gdb-doc"
    download(f"{pool}/gdb-doc_16.3.orig.tar.xz", tmp_path / "release.tar.xz")
    (tmp_path / "new.patch").write_text(f"--- /dev/null\n+++ b/NOTE\n@@ -0,0 +1 @@\n+{uuid.uuid4()}\n")
    uncached = ("build", "gdb-16", "--patch", "new.patch")
    assert gdbproof(*uncached, "--no-verify").returncode == 0
    report = report_of(gdbproof(*uncached, "--tarball", "release.tar.xz", "-k", "manual", "--json"))
    assert [check["status"] for check in report["checks"]] == ["passed"]


def test_no_python_and_no_tui(gdbproof, tmp_path):
    recipe = tmp_path / "bare.toml"
    recipe.write_text(
        'configure = ["--without-python", "--disable-tui"]\n' + (RECIPES / "gdb-16.toml").read_text()
    )
    assert_caught(gdbproof("build", recipe, "-k", "python or tui", "--json"), "host/python", "host/tui")
