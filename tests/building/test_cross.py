"""--arch: builds for another CPU than the engine's, and their checks under qemu-user."""

import json
import tarfile

import msgspec
import pytest

from gdbproof.build.plan import BuildOptions, make_plan
from gdbproof.recipe import load_recipe
from gdbproof.report.summary import Summary
from gdbproof.results import Report
from gdbproof.workspace import Workspace

EM_AARCH64 = 183


@pytest.fixture
def plan(toy_source, empty_cache, tmp_path):
    def make(arch):
        workspace = Workspace(tmp_path / "out", cache=empty_cache, engine="embedded", arch=arch)
        return make_plan(workspace, load_recipe(str(toy_source.recipe)), BuildOptions())

    return make


def test_only_another_cpu_gives_a_cross_build(plan):
    native, cross = plan(None), plan("arm64")
    assert plan("amd64").inputs == native.inputs
    assert {"--build=x86_64-linux-gnu", "--host=aarch64-linux-gnu"} < set(cross.configure)
    assert "--enable-targets=aarch64-linux-gnu,amdgcn-amd-amdhsa" in cross.configure
    assert (cross.provenance.cpu, cross.provenance.cross_from) == ("arm64", "amd64")
    assert len({each.inputs["image"] for each in (native, cross, plan("ppc64el"))}) == 3


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--arch", "aarch64"], "'aarch64' is not one of"),
        (["--arch", "i386"], "Debian has no ROCm for i386"),
        (["--arch", "arm64", "--simulate", "gfx906"], "runs under qemu-user here"),
        (["--arch", "arm64", "--require-gpu"], "runs under qemu-user here"),
        (["--arch", "arm64", "--testbed", "host"], "runs under qemu-user here"),
    ],
)
def test_what_cannot_be_shown_is_refused_before_the_build(toy_source, options, complaint):
    result = toy_source.run("build", toy_source.recipe, *options)
    assert result.returncode == 2
    assert complaint in result.stderr


def test_each_cpu_has_its_own_results_and_last_build(toy_source, tmp_path):
    result = toy_source.run("verify", toy_source.recipe, "--arch", "arm64")
    assert (result.returncode, [path.name for path in tmp_path.glob("out/*")]) == (2, ["toy-arm64"])
    assert "there is no toy-arm64 to verify" in result.stderr
    assert "toy.toml --arch arm64`" in result.stderr


@pytest.mark.e2e
def test_gdb_16_reads_gpu_code_under_qemu_user(gdbproof, tmp_path):
    result = gdbproof("build", "gdb-16", "--arch", "arm64", "--json")
    assert result.returncode == 0, result.stderr
    with tarfile.open(tmp_path / "out/gdb-16-arm64/gdb-16.tar.gz") as artifact:
        assert artifact.extractfile("gdb/bin/gdb").read(20)[18] == EM_AARCH64
    report = msgspec.json.decode(result.stdout, type=Report)
    assert {check.level for check in report.checks if check.status == "passed"} == {"binary", "code-object"}
    assert [line for line in Summary(report).not_shown if "a machine whose CPU is arm64" in line]


@pytest.mark.e2e
def test_a_foreign_gdb_without_the_feature_fails(gdbproof):
    result = gdbproof("verify", "apt:trixie", "--arch", "arm64", "--json")
    statuses = {check["id"]: check["status"] for check in json.loads(result.stdout)["checks"]}
    assert result.returncode == 1
    assert statuses["binary/starts-with-its-own-dependencies"] == "passed"
    assert statuses["binary/gpu-commands-exist"] == statuses["code-object/disassembly[gfx906]"] == "failed"
