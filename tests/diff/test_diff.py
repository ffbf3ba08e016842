"""The command, on small programs that answer as a GDB does."""

import json

import pytest

from gdbproof.support.outputs import Outputs

STAND_IN = """\
#!/bin/sh
case "$*" in
*--version*) echo "GNU gdb (stand-in) 16.3" ;;
*"show configuration") printf '   configure --host=x86_64-linux-gnu\\n\\t--with-expat\\n\\t{option}\\n' ;;
*"set architecture"*) echo "Requires an argument. Valid arguments are {architecture}i386." ;;
*"help all") printf 'Command class: data\\n\\nprint, inspect, p -- Print a value -- any value.\\n{command}' ;;
*"show amdgpu precise-memory"*) echo "{answer}" ;;
esac
"""
CHECK = "gpu-commands-exist"


@pytest.fixture(autouse=True)
def stand_ins(tmp_path):
    texts = {
        "plain gdb": STAND_IN.format(
            option="--without-amd-dbgapi", architecture="", command="", answer="Undefined show command"
        ),
        "amd $gdb": STAND_IN.format(
            option="--with-amd-dbgapi",
            architecture="amdgcn:gfx906, ",
            command="show amdgpu -- Generic command.\\n",
            answer="AMDGPU precise memory access reporting is off",
        ),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)


def test_gaining_the_feature(gdbproof, tmp_path):
    result = gdbproof("diff", "./plain gdb", "./amd $gdb", "-k", CHECK, "--json")
    assert result.returncode == 0, result.stderr
    document = json.loads(result.stdout)
    assert document == json.loads((tmp_path / "out/diff/diff.json").read_text())
    (gdb,) = document["gdbs"]
    assert gdb["configuration"] == {
        "added": ["--with-amd-dbgapi"],
        "removed": ["--without-amd-dbgapi"],
        "kept": 2,
    }
    assert gdb["architectures"] == {"added": ["amdgcn:gfx906"], "removed": [], "kept": 1}
    assert gdb["commands"] == {"added": ["show amdgpu"], "removed": [], "kept": 1}
    assert gdb["installed_bytes"] is None
    assert set(gdb["start_up_ms"]) == {"before", "after"}
    assert [(check["id"], check["trend"]) for check in gdb["checks"]] == [(f"binary/{CHECK}", "improvement")]


def test_losing_the_feature(gdbproof):
    result = gdbproof("diff", "./amd $gdb", "./plain gdb", "-k", CHECK)
    assert result.returncode == 1
    assert f"regression: binary/{CHECK}: passed -> failed" in result.stdout
    assert "- amdgcn:gfx906 (Radeon VII" in result.stdout


def test_no_check_is_no_verdict(gdbproof):
    result = gdbproof("diff", "./plain gdb", "./amd $gdb", "-k", "no-such-check")
    assert result.returncode == 77


@pytest.mark.parametrize(
    ("target", "refused"), [("missing", True), ("", True), ("out/", True), ("missing.changes", False)]
)
def test_only_a_refused_command_line_leaves_the_old_result(gdbproof, tmp_path, target, refused):
    old = Outputs(tmp_path / "out/diff").write("diff.json", '{"verdict": "passed"}')
    result = gdbproof("diff", "./plain gdb", target, "--engine", f"unix://{tmp_path}/no-engine")
    assert result.returncode == 2
    assert "hint:" in result.stderr
    assert old.exists() == refused


@pytest.mark.engine
@pytest.mark.e2e
def test_a_suite_against_itself(gdbproof):
    result = gdbproof("diff", "apt:trixie", "apt:trixie", "-k", CHECK, "--json")
    assert result.returncode == 0, result.stderr
    (gdb,) = json.loads(result.stdout)["gdbs"]
    assert gdb["installed_bytes"]["before"] == gdb["installed_bytes"]["after"] > 30 << 20
    for name in ("configuration", "architectures", "commands", "libraries", "depends", "packages"):
        assert (gdb[name]["added"], gdb[name]["removed"]) == ([], [])
        assert gdb[name]["kept"] > 5
