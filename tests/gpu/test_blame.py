"""Who `verify` blames for a failure at the gpu level. Scripts play the compiler, GDB and the GPU."""

import json

import pytest

pytestmark = pytest.mark.engine

# Every program that it "compiles" is the known-good kernel of a GPU that is healthy until /tmp/sick exists.
HIPCC = """#!/bin/sh
for output; do :; done
printf '%s\\n' '#!/bin/sh' '! test -e /tmp/sick && echo "device 0 is healthy"' > "$output"
chmod +x "$output"
"""
GDB = """#!/bin/sh
[ "$1" = --version ] && exec echo 'GNU gdb (stand-in) 1.0'
case "$*" in *"set architecture"*) exec echo {knows} ;; esac
{misdeed}
printf '\\032gdbproof 0\\n%s\\n' "${{WRAPPED:-done}}"
"""


@pytest.fixture
def verify(gdbproof, base_image, stand_in, tmp_path):
    def run(misdeed, *options, golden="done", knows=""):
        files = {
            "bin/hipcc": HIPCC,
            "bin/gdb": GDB.format(misdeed=misdeed, knows=knows),
            "tiny/main.hip": "",
            "tiny/tiny.gdb": "run\n",
            "tiny/transcript.txt": f"(gdb) run\n{golden}\n",
        }
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
            (tmp_path / name).chmod(0o755)
        testbed = ["--testbed", base_image, f"--container-option=-v {tmp_path}/bin:/usr/local/bin"]
        selection = ["--scenario", "tiny", "-k", "gpu/tiny"]
        result = gdbproof("verify", "/usr/local/bin/gdb", *testbed, *selection, "--json", *options)
        report = json.loads(result.stdout)
        (check,) = report["checks"]
        return result.returncode, report, check

    return run


def test_a_hang_on_a_healthy_gpu_is_gdbs(three_gpus, verify):
    code, report, check = verify("sleep 1000", "--timeout=1", "--gpu=gfx90a")
    assert (code, check["status"]) == (1, "failed")
    assert report["provenance"]["gpu"]["gpus"][0]["arch"] == "gfx90a"


def test_a_hang_that_leaves_the_gpu_sick_is_not(three_gpus, verify):
    code, _, check = verify("touch /tmp/sick; sleep 1000", "--timeout=5", "--retries=1")
    assert (code, check["status"], check["attempts"]) == (4, "error", 1)
    assert "known-good kernel failed" in check["reason"]


def test_the_default_gpu_is_one_that_the_gdb_knows(three_gpus, verify):
    code, report, _ = verify("", knows="amdgcn:gfx90a")
    assert (code, report["gpu_kind"], report["gpu_architectures"]) == (0, "stand-in", ["gfx90a"])


def test_a_launcher_wraps_gdb_and_a_retry_is_shown(verify):
    fails_once = "test -e /tmp/tried || { touch /tmp/tried; echo broken; }"
    options = ["--launcher", "env 'WRAPPED=by an emulator'", "--retries=2", "--require-gpu"]
    code, report, check = verify(fails_once, *options, golden="by an emulator")
    assert (code, report["gpu"], check["attempts"]) == (0, "emulated", 2)
    assert "passed on attempt 2" in check["reason"]
