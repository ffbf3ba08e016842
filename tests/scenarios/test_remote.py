"""Other remote targets, judged with the gdbserver scenario's own script and golden."""

import subprocess

import pytest

from gdbproof.checking.scenario import BUILT_IN

pytestmark = pytest.mark.slow

# Like a board's loader, it offers a target of its own making, and says when it is ready.
BOARD = """\
mkfifo in.7 out.7
echo "board on channel 7."
exec gdbserver --once - ./a.out <in.7 >out.7
"""
ON_THE_BOARD = """
server = ["sh", "board.sh"]
ready = "on channel {port}"
target = "| cat out.{port} & exec cat >in.{port}"
"""


@pytest.fixture
def files():
    return {path.name: path.read_text() for path in (BUILT_IN / "gdbserver").iterdir()} | {"board.sh": BOARD}


def with_remote(files, keys):
    return files | {"scenario.toml": files["scenario.toml"] + keys}


def test_another_target_passes_with_the_same_golden(verify, folder_of, files):
    compiled = folder_of("compiled", with_remote(files, ON_THE_BOARD))
    subprocess.run(["gcc", "-g", "-no-pie", "-pthread", "main.c", "-o", "monitor"], cwd=compiled, check=True)
    manifest = compiled / "scenario.toml"
    manifest.write_text(manifest.read_text().replace('program = "main.c"', 'program = "monitor"'))
    result = verify(scenarios=[folder_of("board", with_remote(files, ON_THE_BOARD)), compiled])
    assert result.statuses == {"host/board": "passed", "host/compiled": "passed"}, result.stdout


def test_each_way_to_fail_has_its_reason(verify, folder_of, files):
    plain = files["scenario.toml"].partition("[remote]")[0]
    scenarios = {
        "unplugged": files | {"scenario.toml": f"{plain}[remote]\ntarget = './no-such-tty'"},
        "dead": with_remote(files, ON_THE_BOARD) | {"board.sh": "echo no power"},
        "unfinished": files | {"scenario.toml": files["scenario.toml"].replace("300", "301")},
        "unmet": files | {"scenario.toml": f"needs = ['no-such-loader']\n{plain}"},
    }
    result = verify(scenarios=[folder_of(name, content) for name, content in scenarios.items()])
    reasons = {name.removeprefix("host/"): check["reason"] for name, check in result.checks.items()}
    assert reasons["unplugged"].startswith("GDB cannot connect to the remote target: ")
    assert "no-such-tty" in reasons["unplugged"]
    assert reasons["dead"] == "the server did not get ready: no power"
    assert reasons["unfinished"].startswith('the server did not print "the dot product is 301"')
    assert (result.statuses["host/unmet"], reasons["unmet"]) == (
        "skipped",
        "this testbed has no no-such-loader",
    )
