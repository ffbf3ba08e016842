"""When the simulator is used, and how its faults are reported. Its own tests are in tests/simulator/."""

import json
from pathlib import Path

import pytest

from gdbproof.support import localtools

# It names gfx906 when asked. In a check, it misbehaves as told and then prints the scenario's golden.
GDB = """#!/bin/sh
[ "$1" = --version ] && exec echo 'GNU gdb (stand-in) 1.0'
case "$*" in *"set architecture"*) exec echo 'Valid arguments are amdgcn:gfx906.' ;; esac
{misdeed}
printf '\\032gdbproof 0\\ndone\\n'
"""
UNKNOWN_REQUEST = """perl -e 'open K, "+<", "/dev/kfd"; ioctl K, 0xc0084b1f, $v = "x" x 8; sleep 60'"""
GPU_NODE = "/sys/class/kfd/kfd/topology/nodes/1/properties"


@pytest.fixture
def verify(gdbproof, stand_in, tmp_path):
    """On a machine whose driver lists no GPU."""

    def run(image, *options, misdeed=""):
        files = {
            "bin/gdb": GDB.format(misdeed=misdeed),
            "tiny/main.hip": "int main() {}\n",
            "tiny/tiny.gdb": "run\n",
            "tiny/transcript.txt": "(gdb) run\ndone\n",
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / "bin/gdb").chmod(0o755)
        testbed = ["--testbed", image, f"--container-option=-v {tmp_path}/bin:/opt/bin"]
        selection = ["--scenario", "tiny", "-k", "gpu/tiny"]
        result = gdbproof("verify", "/opt/bin/gdb", *testbed, *selection, "--json", *options)
        return result.returncode, json.loads(result.stdout)

    return run


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--simulate", "gfx1036"], 'cannot run kernels for "gfx1036"'),
        (["--simulate", ""], "cannot run kernels"),
        (["--simulate", "gfx906,vega"], '"vega" is not a GPU architecture'),
        (["--simulate", ",".join(["gfx906"] * 9)], "at most 8 GPUs"),
        (["--simulate", "gfx906", "--require-gpu"], "cannot go with --require-gpu"),
        (["--simulate", "gfx906", "--no-simulate"], "cannot go with --no-simulate"),
        (["--simulate", "gfx906", "--launcher", "env"], "cannot go with --launcher"),
        (["--simulate-seed", "0", "--require-gpu"], "--simulate-seed cannot go with --require-gpu"),
        (["--simulate-seed", "-1"], "0<=x<=4294967295"),
    ],
)
@pytest.mark.slow
def test_bad_options(gdbproof, options, complaint):
    result = gdbproof("verify", "/bin/true", *options)
    assert result.returncode == 2
    assert complaint in result.stderr


@pytest.mark.engine
def test_it_is_the_default_with_no_gpu(verify, tools_image):
    code, report = verify(tools_image, misdeed=f"grep -q 'gfx_target_version 90006' {GPU_NODE} || exit")
    assert (code, report["gpu"], report["gpu_architectures"]) == (0, "emulated", ["gfx906"])
    assert report["provenance"]["gpu"]["simulator"]["name"] == "gdbproof-simulator"
    assert "hipcc" in report["provenance"]["testbed"]["versions"]


@pytest.mark.engine
def test_a_seed_reaches_the_simulator_and_the_report(verify, tools_image, tmp_path):
    has_seed = r"tr '\0' ' ' </proc/$PPID/cmdline | grep -q -e '--seed 0 ' || exit"
    code, report = verify(tools_image, "--simulate-seed=0", "--out=seeded", misdeed=has_seed)
    assert (code, report["provenance"]["gpu"]["simulator"]["seed"]) == (0, 0)
    assert "on a simulated gfx906 with seed 0" in (tmp_path / "seeded/summary.txt").read_text()


@pytest.mark.engine
def test_its_own_fault_is_an_error_and_not_gdbs(verify, tools_image):
    code, report = verify(tools_image, misdeed=UNKNOWN_REQUEST)
    (check,) = report["checks"]
    assert (code, check["status"]) == (4, "error")
    assert check["reason"].startswith("the simulator stopped: ")


@pytest.mark.engine
@pytest.mark.parametrize(("options", "reason"), [([], "has no hipcc"), (["--no-simulate"], "lists no GPU")])
def test_without_it_the_level_is_skipped(verify, base_image, options, reason):
    code, report = verify(base_image, *options)
    (check,) = report["checks"]
    assert (code, report["gpu"], check["status"]) == (77, "none", "skipped")
    assert reason in check["reason"]


@pytest.mark.slow
def test_a_pass_needs_a_wave_unless_the_user_asked_for_less(gdbproof, stand_in, tmp_path):
    """This machine's GDB, and a PATH with no hipcc."""
    localtools.require({"gdb": "gdb", "gcc": "gcc"}, "to test the checks")
    (tmp_path / "bin").mkdir()
    for program in (path for path in Path("/usr/bin").iterdir() if path.name != "hipcc"):
        (tmp_path / "bin" / program.name).symlink_to(program)

    def run(keyword, *options):
        arguments = ("verify", "/usr/bin/gdb", "--json", "-k", keyword, *options)
        report = json.loads(gdbproof(*arguments, env={"PATH": tmp_path / "bin"}).stdout)
        return report["exit_code"], report["outcome"], report["error"] and report["error"]["hint"]

    code, outcome, hint = run("host/breakpoints or gpu/waves")
    assert (code, outcome) == (77, "incomplete")
    assert "apt-get install hipcc" in hint
    assert run("host/breakpoints or gpu/waves", "--no-simulate") == (0, "passed", None)
    assert run("host/breakpoints") == (0, "passed", None)


@pytest.mark.engine
@pytest.mark.parametrize("option", ["--simulate=gfx906", "--require-gpu"])
def test_a_gpu_that_was_asked_for_must_be_there(verify, base_image, option):
    code, report = verify(base_image, option)
    assert (code, report["checks"]) == (4, [])


@pytest.mark.slow
def test_simulate_runs_a_command_here_and_exits_as_it_does(gdbproof):
    script = f"grep gfx_target_version {GPU_NODE}; echo $1; exit 7"
    result = gdbproof("simulate", "--arch", "gfx90a", "--", "sh", "-c", script, "sh", "--json")
    assert (result.returncode, result.stdout) == (7, "gfx_target_version 90010\n--json\n")


@pytest.mark.slow
def test_simulate_exits_4_on_a_fault_of_the_simulator(gdbproof):
    result = gdbproof("simulate", "--json", "--", "sh", "-c", UNKNOWN_REQUEST)
    assert result.returncode == json.loads(result.stdout)["exit_code"] == 4
    assert "gdbproof-simulator: error: " in result.stderr
