"""Debian's real gdb, from the mirror."""

import json
import re
import subprocess

import pytest
from debian.debian_support import Version

from gdbproof.deb.suite import open_suite
from gdbproof.platform import Platform

pytestmark = pytest.mark.e2e


def test_trixie(gdbproof, tmp_path):
    result = gdbproof("debdiff", "trixie", "--json")
    assert result.returncode == 0, result.stderr
    assert "needs amd-dbgapi-dev 6.2 or later, and trixie has 5.7" in result.stderr
    answer = json.loads(result.stdout)
    assert answer["dbgapi"]["architectures"] == ["amd64", "arm64", "ppc64el"]
    assert {"debian/control", "debian/control.in", "debian/rules"} < set(answer["files"])

    tree = tmp_path / "unpacked"
    subprocess.run(["dpkg-source", "--no-check", "--extract", answer["dsc"], tree], check=True)
    subprocess.run(
        ["patch", "-p1", "--fuzz=0", "--input", tmp_path / answer["debdiff"]], cwd=tree, check=True
    )
    subprocess.run(["dpkg-source", "--before-build", tree], check=True)
    assert "case CFA_UNSET" in (tree / "gdb/dwarf2/frame.c").read_text()
    assert re.match(r"gdb \(16\S+\+deb13u\d+\) trixie;", (tree / "debian/changelog").read_text())
    again = gdbproof("debdiff", tree, "--suite=trixie", "--out=again", "--json")
    assert json.loads(again.stdout)["files"] == [], again.stderr


def test_testing_is_read_apart_from_the_suite(workspace):
    with open_suite(workspace, Platform("trixie", cpu="amd64")) as suite:
        # What --allow-expired does, without a base image of its own: a mirror's testing may be frozen.
        suite.machine.put("/etc/apt/apt.conf.d", {"expired": b'Acquire::Check-Valid-Until "false";\n'})
        testing = suite.other("testing")
        assert Version(testing.binary_version("libc6")) > Version(suite.binary_version("libc6"))
        assert testing.binary_version("no-such-package") is None


def test_trixie_builds_and_passes(gdbproof):
    """Debian's own rules, unless the cache has their result."""
    env = {"DEBFULLNAME": "gdbproof", "DEBEMAIL": "gdbproof@example.org"}
    result = gdbproof("debdiff", "trixie", "--build", "--profile", "quick", "--json", env=env)
    assert result.returncode == 0, result.stderr
    statuses = {check["id"]: check["status"] for check in json.loads(result.stdout)["checks"]}
    assert statuses["package/install"] == "passed"
    assert statuses["gdb:binary/gpu-commands-exist"] == "passed"
    assert statuses["gdb-multiarch:binary/gpu-commands-exist"] == "passed"
    assert statuses["autopkgtest/amdgpu-support"] == "passed"
    assert statuses["autopkgtest/amdgpu-support-fails-unpatched"] == "passed"
    assert statuses["autopkgtest/amdgpu-kernel"] == "passed"
