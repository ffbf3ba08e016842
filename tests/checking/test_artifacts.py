"""--dejagnu and the manual, on a small artifact: this machine's GDB, and a source with a few tests."""

import io
import json
import subprocess
import tarfile
from pathlib import Path

import pytest

from gdbproof import sources
from gdbproof.cache import Cache
from gdbproof.support import localtools
from gdbproof.support.files import sha256
from gdbproof.support.machine import LocalMachine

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
TESTSUITE_LIBRARY = {
    "lib/append_gdb_boards_dir.exp": "",
    "config/unix.exp": "proc gdb_version {} {}\nproc gdb_exit {} {}\n",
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
    files = {
        f"source/gdb/testsuite/{name}": text.encode() for name, text in (TESTS | TESTSUITE_LIBRARY).items()
    }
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


def test_an_installed_gdb_has_no_source(verify):
    run = verify("/usr/bin/gdb", "--dejagnu=gdb.rocm")
    assert run.code == 2
    assert "has none" in run.report["error"]["message"]


def test_a_package_is_tested_by_the_source_beside_it(verify, tmp_path):
    localtools.require({"runtest": "dejagnu", "dpkg-source": "dpkg-dev"}, "to test --dejagnu")
    fields = "Maintainer: Test <test@example.org>\n"
    files = {f"source/gdb/testsuite/{name}": text for name, text in (TESTS | TESTSUITE_LIBRARY).items()} | {
        "source/debian/control": f"Source: small\n{fields}\nPackage: gdb-small\nArchitecture: all\n",
        "source/debian/changelog": "small (1) trixie; urgency=low\n\n  * Test.\n\n"
        " -- Test <test@example.org>  Thu, 01 Jan 2026 00:00:00 +0000\n",
        "source/debian/source/format": "3.0 (native)\n",
        "binary/DEBIAN/control": "Package: gdb-small\nSource: small (1)\nVersion: 1+b1\n"
        f"Architecture: all\n{fields}Description: test\n",
    }
    LocalMachine().put(str(tmp_path), {name: text.encode() for name, text in files.items()})
    LocalMachine().put(str(tmp_path), {"binary/usr/bin/gdb-small": Path("/usr/bin/gdb")})
    subprocess.run(["dpkg-deb", "-Znone", "--build", "binary", "small.deb"], cwd=tmp_path, check=True)
    options = ["small.deb", "--testbed=host", "--dejagnu=good", "-k", "dejagnu"]
    assert "small_1.dsc" in verify(*options).report["error"]["hint"]
    subprocess.run(["dpkg-source", "--build", "source"], cwd=tmp_path, check=True)
    assert verify(*options).statuses == {"host/dejagnu[gdb.base/good.exp]": "passed"}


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
