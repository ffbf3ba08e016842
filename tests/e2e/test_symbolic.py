"""The recipe gdb-18-symbolic: its checks, the sessions of its page, and the oracle at length."""

import json
import re
import sys
from collections import Counter

import pytest

from gdbproof.gpu.simulator import CHIPS
from gdbproof.support.files import DATA

sys.path.append(str(DATA / "checks"))
from oracle import counts_in, files_for
from oracle.kernels import make_kernel

pytestmark = pytest.mark.e2e

RECIPE = "gdb-18-symbolic"
PAGE = (DATA / "docs/kernel-debugging.md").read_text()
# Their compilers are clang 17, 21 and 22.
SUITES = ("trixie", "sid", "experimental")
# What a GDB that reads a kernel's variables must pass.
NO_LONGER_LIMITS = {"binary/lane-commands"} | {
    f"gpu/{name}"
    for name in ("kernel-variables", "lanes", "backtrace-callers", "finish", "return", "next-over-call")
}


def artifact_for(gdbproof, tmp_path, suite):
    assert gdbproof("build", RECIPE, "--no-verify", "--suite", suite, "--allow-expired").returncode == 0
    return tmp_path / f"out/{RECIPE}/{RECIPE}.tar.gz"


def test_it_passes_what_other_gdbs_are_excused(gdbproof):
    result = gdbproof("build", RECIPE, "--simulate", "gfx906", "--json")
    passed = {check["id"] for check in json.loads(result.stdout)["checks"] if check["status"] == "passed"}
    assert result.returncode == 0
    assert passed >= NO_LONGER_LIMITS | {"gpu/oracle", "gpu/opencl-variables", "binary/prologue-selftests"}


def test_the_sessions_of_the_page_replay(gdbproof, tmp_path):
    (program,) = re.findall(r"^```hip\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
    sessions = re.findall(r"^```console\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
    assert len(sessions) == 3
    options = []
    for number, session in enumerate(sessions):
        folder = tmp_path / f"session-{number}"
        folder.mkdir()
        (folder / "bugs.hip").write_text(program)
        (folder / "session.txt").write_text(session)
        options += ["--scenario", folder]
    result = gdbproof("verify", artifact_for(gdbproof, tmp_path, "trixie"), "--simulate", "gfx906", *options)
    assert result.returncode == 0, result.stdout


def judge(gdbproof, artifact, folder, chip, level, seed):
    """The oracle's counts for one kernel, or none if this suite's ROCm lacks the chip."""
    kernel = make_kernel(seed, functions=3, rarities=True)
    files = files_for(kernel, lanes=24, optimised=level != "-O0") | {"known.hip": kernel.source.encode()}
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    commands = (
        "cp /oracle/* .\n"
        f"hipcc -g {level} -w --offload-arch={chip} known.hip && gdb -batch -x judge.py a.out </dev/null\n"
    )
    mount = f"--container-option=--volume={folder}:/oracle:ro"
    result = gdbproof("shell", artifact, "--allow-expired", "--simulate", chip, mount, stdin=commands)
    if result.returncode == 4 and chip in result.stderr:
        return Counter()
    counts = counts_in(result.stdout)
    assert counts["values right"], result.stdout + result.stderr
    assert not counts["stacks wrong"], result.stdout
    if level == "-O0":
        assert not (counts["values wrong"] or counts["probes wrong"] or counts["stacks short"]), result.stdout
    return counts


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("suite", SUITES)
def test_the_oracle_on_every_chip(gdbproof, tmp_path, suite, level):
    """`pytest -s` shows the counts. At -O2 only the stacks are GDB's to get right."""
    artifact, total = artifact_for(gdbproof, tmp_path, suite), Counter()
    for seed, chip in enumerate(CHIPS, 100 * SUITES.index(suite)):
        total += judge(gdbproof, artifact, tmp_path / chip, chip, level, seed)
    print(suite, level, dict(sorted(total.items())))
    assert total["stacks right"]
    if level == "-O0":
        assert total["values refused"] < total["values right"] / 100
