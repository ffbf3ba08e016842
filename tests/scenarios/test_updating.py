import shutil
from types import SimpleNamespace

import pytest

from gdbproof.checking.plugin.scenarios import hold_against_golden
from gdbproof.checking.scenario import BUILT_IN, load_scenario


def test_goldens_are_recorded_and_changes_are_shown(verify, folder_of, adder):
    golden = adder["transcript.txt"]
    wild = golden.replace("sum 5\n", "sum {{*}}\n")
    new = folder_of("new", adder | {"transcript.txt": None})
    stale = folder_of("stale", adder | {"transcript.txt": wild.replace("$1 = 5", "$1 = 6")})
    raw = golden.replace("<address>", "0x1149").replace("<id>", "77")
    right = folder_of("right", adder | {"transcript.txt": raw})
    result = verify("--update-goldens", scenarios=[new, stale, right])
    assert result.returncode == 0
    assert [(folder / "transcript.txt").read_text() for folder in (new, stale, right)] == [golden, wild, raw]
    for shown in (f"golden updated: {new}/transcript.txt", "+(gdb) break 4", "-$1 = 6", "+$1 = 5"):
        assert shown in result.stdout
    assert f"golden updated: {right}" not in result.stdout


def test_a_session_that_proves_nothing_is_not_recorded(verify, folder_of, adder, tmp_path):
    rehearsed = shutil.copytree(BUILT_IN / "sample", tmp_path / "rehearsed")
    (rehearsed / "sample.gdb").write_text("start\n")
    folders = [
        rehearsed,
        folder_of("broken", adder | {"script.gdb": "print nonsense\nrun"}),
        folder_of("silent", adder | {"script.gdb": "set confirm off"}),
    ]
    before = [(folder / "transcript.txt").read_text() for folder in folders]
    result = verify("--update-goldens", scenarios=folders)
    assert result.returncode == 1
    assert [(folder / "transcript.txt").read_text() for folder in folders] == before
    assert "this is a rehearsal" in result.checks["rehearsal/rehearsed"]["reason"]
    assert 'the script broke off: No symbol "nonsense"' in result.checks["host/broken"]["reason"]
    assert "expects no output" in result.checks["host/silent"]["reason"]


def at_the_gpu_level(folder, launcher):
    """No test can have a GPU, so this hands the judge a session as if one had given it."""
    session = SimpleNamespace(update_goldens=True, gpu=SimpleNamespace(devices=["gfx906"], wrapper=launcher))
    scenario = load_scenario(folder, recording=True)
    hold_against_golden(scenario, "gpu", "(gdb) print 1\n$1 = 1\n", SimpleNamespace(session=session))


def test_hardware_writes_a_hip_golden_and_an_emulator_does_not(folder_of):
    folder = folder_of("hip", {"main.hip": "", "s.gdb": "print 1"})
    with pytest.raises(pytest.fail.Exception, match="this is an emulator"):
        at_the_gpu_level(folder, launcher=("emulate",))
    assert not (folder / "transcript.txt").exists()
    at_the_gpu_level(folder, launcher=())
    assert "$1 = 1" in (folder / "transcript.txt").read_text()
