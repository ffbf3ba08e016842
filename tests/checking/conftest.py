"""This machine's GDB, with just enough added to get past the binary level. There is no GPU here."""

import json
import os
import shlex
from types import SimpleNamespace

import pytest

from gdbproof.support import localtools

GDB = "/usr/bin/gdb"

# The commands exist and take what the real ones take, but there is nothing behind them.
AMDGPU_COMMANDS = """\
gdb.Command("set amdgpu", gdb.COMMAND_NONE, gdb.COMPLETE_NONE, True)
gdb.Command("show amdgpu", gdb.COMMAND_NONE, gdb.COMPLETE_NONE, True)
class PreciseMemory(gdb.Parameter):
    def get_show_string(self, value):
        return "precise memory access reporting is " + value
PreciseMemory("amdgpu precise-memory", gdb.COMMAND_NONE, gdb.PARAM_BOOLEAN)
"""
LANE_COMMANDS = """\
class Silent(gdb.Command):
    def invoke(self, argument, from_tty):
        pass
for name in ("info lanes", "info agents", "lane"):
    Silent(name, gdb.COMMAND_NONE)
"""
HIPCC = """#!/bin/sh
case "$*" in
--version) exec echo "Debian clang version ${CLANG:-21}.0.6" ;;
*known_good.hip*) echo 'int main() { __builtin_puts("device 0 is healthy"); }' >known_good.hip ;;
*kernels.hip*) echo 'int main() {}' >kernels.hip ;;
esac
for word; do
    shift
    case $word in
    --offload-arch=* | -mllvm) ;;
    -optimize-regalloc) set -- "$@" -DSPARED ;;
    *) set -- "$@" "$word" ;;
    esac
done
exec g++ -x c++ "$@"
"""


def write_program(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def system_gdb():
    localtools.require({"gdb": "gdb", "g++": "g++"}, "to test the checks")
    return GDB


@pytest.fixture
def fake_gdb(tmp_path, system_gdb):
    """`before` is shell code, run at each start."""

    def make(name="gdb", *, lanes=False, before=""):
        commands = tmp_path / f"{name}-commands.py"
        commands.write_text(AMDGPU_COMMANDS + LANE_COMMANDS * lanes)
        text = f'#!/bin/sh\n{before}\nexec {GDB} -ix {shlex.quote(str(commands))} "$@"\n'
        return write_program(tmp_path / name, text)

    return make


@pytest.fixture
def scenario(tmp_path):
    """Write a scenario's files. Returns the options that run it alone."""

    def write(files, name="mine"):
        (tmp_path / name).mkdir(exist_ok=True)
        for file, text in files.items():
            (tmp_path / name / file).write_text(text)
        return f"--scenario={name}", "-k", name

    return write


@pytest.fixture(scope="session")
def cpu_hipcc(tmp_path_factory):
    """A hipcc for programs that launch no kernel."""
    return write_program(tmp_path_factory.mktemp("bin") / "hipcc", HIPCC)


@pytest.fixture
def verify(gdbproof, system_gdb, cpu_hipcc, tmp_path, tmp_path_factory):
    """`gdbproof verify`, with no GPU whatever this machine has."""

    def run(*arguments):
        env = {
            "PATH": f"{cpu_hipcc.parent}:{os.environ['PATH']}",
            "GDBPROOF_CACHE": tmp_path_factory.getbasetemp() / "verify-cache",
            "GDBPROOF_GPU_ROOT": tmp_path,
        }
        result = gdbproof("verify", *arguments, "--no-simulate", "--out", "out", env=env)
        report = json.loads((tmp_path / "out/report.json").read_text())
        checks = {check["id"]: check for check in report["checks"]}
        assert len(checks) == len(report["checks"])
        assert all(check["reason"] for check in checks.values() if check["status"] != "passed")
        statuses = {name: check["status"] for name, check in checks.items()}
        return SimpleNamespace(
            code=result.returncode,
            stdout=result.stdout,
            stderr=result.stderr,
            report=report,
            checks=checks,
            statuses=statuses,
        )

    return run
