"""--dejagnu and the manual, on a small artifact: this machine's GDB, and a source with a few tests."""

import io
import json
import tarfile

import pytest

from gdbproof import sources
from gdbproof.cache import Cache
from gdbproof.support import localtools
from gdbproof.support.files import sha256

pytestmark = pytest.mark.slow

TESTS = {
    "gdb.base/good.exp": 'pass "one"\nxfail "two"\n',
    "gdb.base/bad.exp": 'pass "one"\nfail "two"\n',
    "gdb.base/broken.exp": "no_such_procedure\n",
    "gdb.base/halfway.exp": 'pass "set-up"\nunsupported "the rest"\n',
    "gdb.base/known.exp": 'kfail "gdb/1" "one"\n',
    "gdb.rocm/kernel.exp": '# build_executable\nset options {debug hip}\npass "one"\n',
    "gdb.rocm/setting.exp": '# No hip here.\nunsupported "no GPU"\n',
}
PATCH = b"""\
--- /dev/null
+++ b/gdb/testsuite/gdb.base/added.exp
@@ -0,0 +1 @@
+pass [exec $GDB -batch -ex "print 6 * 7"]
"""


def write_tarball(path, files):
    with tarfile.open(path, "w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            tar.addfile(member, io.BytesIO(content))
    return path


@pytest.fixture
def artifact(tmp_path, tmp_path_factory):
    files = {f"source/gdb/testsuite/{name}": text.encode() for name, text in TESTS.items()}
    files["source/gdb/testsuite/lib/append_gdb_boards_dir.exp"] = b""
    files["source/gdb/testsuite/config/unix.exp"] = b"proc gdb_version {} {}\nproc gdb_exit {} {}\n"
    commit = sha256(repr(files).encode())[:40]
    cache = Cache(tmp_path_factory.getbasetemp() / "verify-cache")
    cache.get(
        sources.origins.KIND,
        "source",
        {"commit": commit},
        lambda at: write_tarball(at / "source.tar.gz", files),
    )

    def make(more=None):
        provenance = {"format": 1, "recipe": "small", "suite": "trixie", "depends": []}
        provenance["source"] = {"kind": "git", "url": str(tmp_path / "gone"), "commit": commit}
        provenance["patches"] = [{"name": "add.patch", "sha256": sha256(PATCH)}]
        members = {
            "gdb/provenance.json": json.dumps(provenance).encode(),
            "gdb/bin/gdb": b'#!/bin/sh\nexec /usr/bin/gdb "$@"\n',
        }
        carried = {f"gdb/share/patches/{sha256(PATCH)}.patch": PATCH}
        return write_tarball(tmp_path / "small.tar.gz", members | (carried if more is None else more))

    return make


def test_each_of_gdbs_tests_is_a_check(verify, artifact, tmp_path):
    localtools.require({"runtest": "dejagnu"}, "to test --dejagnu")
    patterns = ["--dejagnu=gdb.rocm/", "--dejagnu=gdb.base/*.exp", "--dejagnu=good"]
    run = verify(artifact(), "--testbed=host", *patterns, "-k", "dejagnu")
    assert run.statuses == {
        "host/dejagnu[gdb.base/added.exp]": "passed",
        "host/dejagnu[gdb.base/bad.exp]": "failed",
        "host/dejagnu[gdb.base/broken.exp]": "failed",
        "host/dejagnu[gdb.base/good.exp]": "passed",
        "host/dejagnu[gdb.base/halfway.exp]": "skipped",
        "host/dejagnu[gdb.base/known.exp]": "known-limit",
        "host/dejagnu[gdb.rocm/setting.exp]": "skipped",
        "gpu/dejagnu[gdb.rocm/kernel.exp]": "skipped",
    }
    assert (run.code, run.report["gpu"]) == (1, "none")
    assert run.checks["host/dejagnu[gdb.base/bad.exp]"]["reason"] == "FAIL: two (1 PASS, 1 FAIL)"
    assert run.checks["host/dejagnu[gdb.rocm/setting.exp]"]["reason"] == "UNSUPPORTED: no GPU"
    assert run.checks["host/dejagnu[gdb.base/bad.exp]"]["results"] == {"one": "PASS", "two": "FAIL"}
    summary = (tmp_path / "out/gdb.sum").read_text()
    assert summary.count("=== gdb Summary ===") == 1
    assert "FAIL: two\n" in summary
    assert "# of expected passes\t\t4\n" in summary
    assert (tmp_path / "out/gdb.log").read_text().count("\nRunning /") == 7


def test_tests_that_are_skipped_for_lack_of_a_gpu_are_no_pass(verify, artifact):
    localtools.require({"runtest": "dejagnu"}, "to test --dejagnu")
    options = [artifact(), "--testbed=host", "-k", "dejagnu", "--dejagnu=good"]
    assert verify(*options, "--dejagnu=halfway").code == 0
    run = verify(*options, "--dejagnu=kernel")
    assert run.code == 77
    assert run.report["error"]["message"].startswith("1 of GDB's own tests could not run")


@pytest.mark.parametrize(
    ("pattern", "hint"), [("gdb.rocn", 'did you mean "gdb.rocm"?'), ("", "name a folder")]
)
def test_a_pattern_that_matches_nothing_is_refused_with_no_engine(verify, artifact, tmp_path, pattern, hint):
    run = verify(artifact(), f"--engine=unix://{tmp_path}/none", "--dejagnu=good", f"--dejagnu={pattern}")
    assert run.code == 2
    assert "matches none of GDB's tests" in run.report["error"]["message"]
    assert hint in run.report["error"]["hint"]


@pytest.mark.parametrize("target", ["/usr/bin/gdb", "apt:trixie"])
def test_a_target_with_no_source_is_refused_with_no_engine(verify, tmp_path, target):
    run = verify(target, f"--engine=unix://{tmp_path}/none", "--dejagnu=gdb.rocm")
    assert run.code == 2
    assert "has none" in run.report["error"]["message"]


def test_tests_are_never_run_without_the_builds_patches(verify, artifact):
    run = verify(artifact({}), "--testbed=host", "--dejagnu=good")
    assert run.code == 2
    assert "does not contain it" in run.report["error"]["message"]


@pytest.mark.parametrize(
    ("info", "status", "reason"),
    [
        (b"File: gdb.info,  Node: AMD GPU,  Prev: S12Z\n", "passed", ""),
        (b"File: gdb.info,  Node: S12Z,  Prev: Sparc64\n", "failed", "the manual has no AMD GPU section"),
        (b"", "failed", "the manual does not build"),
    ],
)
def test_the_manual(verify, artifact, info, status, reason):
    built = {"gdb/share/info/build.log": b"makeinfo\n", "gdb/share/info/gdb.info": info}
    check = verify(artifact(built), "--testbed=host", "-k", "manual").checks["binary/manual"]
    assert (check["status"], check["reason"]) == (status, reason)


def test_packaging_refuses_dejagnu_before_it_builds(gdbproof, tmp_path):
    options = ["--dejagnu=gdb.rocm", f"--engine=unix://{tmp_path}/none"]
    result = gdbproof("package", "gdb-16", *options, env={"DEBEMAIL": "Test <test@example.org>"})
    assert result.returncode == 2
    assert "a package has none" in " ".join(result.stderr.split())
